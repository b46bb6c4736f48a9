package e2e

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"purser/app/apptest"
	"purser/app/drive"
)

// tamper edits the file as someone with access to it could.
func tamper(t *testing.T, database, script string) {
	t.Helper()
	db, err := sql.Open("sqlite", "file:"+database+"?_pragma=ignore_check_constraints(1)")
	apptest.Must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `DROP TRIGGER ledger_is_never_changed; DROP TRIGGER ledger_is_never_deleted;
		DROP TRIGGER audit_is_never_changed; DROP TRIGGER audit_is_deleted_only_by_retention;`+script)
	apptest.Must(t, err)
}

func TestVerifyCatchesWhatWasChanged(t *testing.T) {
	t.Parallel()
	p := serve(t)
	agent := p.SetUp("USD").Connect(apptest.AutoPay("100", "", ""))
	for range 3 {
		agent.Pay(10_00)
	}
	output, err := p.run("verify")
	apptest.Must(t, err)
	head := regexp.MustCompile(`audit head +(\d+:[0-9a-f]{64})`).FindStringSubmatch(output)[1]
	agent.Balance()
	_, err = p.run("verify", "--head", head)
	apptest.Must(t, err)

	for script, finding := range map[string]string{
		`UPDATE ledger SET amount = 1 WHERE id = 3`:                        "entry 3 does not follow",
		`DELETE FROM ledger WHERE id IN (6, 7)`:                            "is not what its entries come to",
		`UPDATE ledger SET posted_at = 0 WHERE id = 3`:                     "on 1970-01-01 is not what",
		`UPDATE ledger SET target = 'funding' WHERE id = 3`:                "CHECK constraint failed in ledger",
		`UPDATE wallets SET available = available + 1`:                     "the balance of wallet",
		`UPDATE payments SET charged = 1`:                                  "is not what its entries and refunds come to",
		`UPDATE mandates SET spent = 0`:                                    "the totals of mandate",
		`DELETE FROM mandate_minutes; DELETE FROM mandates`:                "the totals of mandate",
		`DELETE FROM mandate_minutes`:                                      "the totals of mandate",
		`UPDATE mandate_minutes SET captured_before = captured_before + 1`: "the totals of mandate",
		`DELETE FROM connections`:                                          "points to a missing row of connections",
		`UPDATE audit SET outcome = 'not_found' WHERE id = 4`:              "row 4 was changed",
		`DELETE FROM audit WHERE id = 4`:                                   "row 4 was changed, added or removed",
		`DELETE FROM audit WHERE id >= (SELECT max(id) - 1 FROM audit)`:    "does not pass through " + head,
	} {
		changed := filepath.Join(t.TempDir(), "changed.db")
		_, err := p.run("backup", changed)
		apptest.Must(t, err)
		tamper(t, changed, script)
		output, err := p.run("verify", changed, "--head", head)
		exit, _ := errors.AsType[*exec.ExitError](err)
		apptest.Equal(t, script+" exits with 1", exit != nil && exit.ExitCode() == 1, true)
		apptest.Contains(t, output, finding)
	}
}

func TestARestoreBringsBackABackupWithEveryWalletFrozen(t *testing.T) {
	t.Parallel()
	p, backup := serve(t), filepath.Join(t.TempDir(), "a backup's name.db")
	admin := p.SetUp("USD")
	other, agent := p.Invite(admin, "Other", "EUR"), admin.Connect(apptest.AutoPay("100", "", ""))
	agent.Pay(10_00)
	output, err := p.run("backup", backup)
	apptest.Must(t, err)
	apptest.Contains(t, output, "audit head", "Backed up")
	files, err := os.ReadDir(filepath.Dir(backup))
	apptest.Must(t, err)
	info, err := files[0].Info()
	apptest.Must(t, err)
	apptest.Equal(t, "the files and their mode", fmt.Sprint(len(files), info.Mode()), "1 -rw-------")
	agent.Pay(20_00)

	refused := func(reason string, args ...string) {
		t.Helper()
		output, err := p.run(args...)
		apptest.Equal(t, "it failed", err != nil, true)
		apptest.Contains(t, output, reason)
	}
	refused("already exists", "backup", backup)
	refused("already exists", "backup", p.database)
	refused("another server is already using", "restore", backup)
	p.kill() // which leaves a log that must not reach the restored file

	empty, faulty := filepath.Join(t.TempDir(), "empty"), filepath.Join(t.TempDir(), "faulty")
	apptest.Must(t, os.WriteFile(empty, nil, 0o600))
	_, err = p.run("backup", faulty)
	apptest.Must(t, err)
	tamper(t, faulty, `UPDATE mandates SET spent = 0`)
	refused("no such file", "restore", "missing.db")
	refused("holds no wallet", "restore", empty)
	refused("not a database", "restore", p.logPath)
	refused("faults in the mandates", "restore", faulty)
	p.start()
	agent.HasMoney(9_970_00, 0)
	p.kill()

	output, err = p.run("restore", backup)
	apptest.Must(t, err)
	replaced := regexp.MustCompile(`is now (\S+)\.`).FindStringSubmatch(output)[1]
	p.start()
	agent.HasMoney(9_990_00, 0)
	agent.Refused("wallet_frozen", "prepare_payment", drive.Args{"merchantId": "sandbox-shop", "amount": 1, "currency": "USD"})
	for _, owner := range []*apptest.Owner{admin, other} {
		apptest.Contains(t, owner.Get("/app").Text(), "restored from a backup")
	}

	p.kill()
	_, err = p.run("restore", replaced)
	apptest.Must(t, err)
	p.start()
	agent.HasMoney(9_970_00, 0)
}

func TestABackupCanBePipedOutAndBackIn(t *testing.T) {
	t.Parallel()
	p := serve(t)
	agent := p.SetUp("USD").Connect(apptest.AutoPay("100", "", ""))
	agent.Pay(10_00)
	backup, err := command(t, p.settings, "backup", "-").Output()
	apptest.Must(t, err)
	agent.Pay(20_00)
	apptest.Must(t, p.stop())

	restore := func(content []byte) error {
		cmd := command(t, p.settings, "restore", "-")
		cmd.Stdin = bytes.NewReader(content)
		return cmd.Run()
	}
	apptest.Equal(t, "a backup that was cut short is refused", restore(backup[:len(backup)-4096]) != nil, true)
	apptest.Must(t, restore(backup))
	p.start()
	agent.HasMoney(9_990_00, 0)
	left, err := filepath.Glob(filepath.Join(filepath.Dir(p.database), "*.partial"))
	apptest.Must(t, err)
	apptest.Equal(t, "folders left behind", len(left), 0)
}
