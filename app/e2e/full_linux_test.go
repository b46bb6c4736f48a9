package e2e

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"purser/app/apptest"
	"purser/app/drive"
)

// limitFiles stops the server's files from growing past size, as a full disk or a quota would.
func (p *process) limitFiles(size uint64) {
	apptest.Must(p.T, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestAFullDiskFailsCallsClearlyUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	p := serve(t)
	owner := p.SetUp("USD")
	agent := owner.Connect(apptest.AutoPay("1000", "", ""))
	prepared := make([]drive.Args, 20)
	for i := range prepared {
		prepared[i] = drive.ThreeIDs(agent.Prepare(1_00))
	}
	log, err := os.Stat(p.database + "-wal")
	apptest.Must(t, err)
	p.limitFiles(uint64(log.Size()) + 250_000) // room for a few, and then for part of one

	var paid int64
	for _, ids := range prepared {
		if err := agent.Try("execute_payment", ids); err != nil {
			apptest.Contains(t, err.Error(), "storage_full: The wallet's disk is full")
			continue
		}
		paid++
	}
	apptest.Equal(t, "some were paid, and some not", paid > 0 && paid < 20, true)
	p.limitFiles(uint64(log.Size()))
	apptest.Contains(t, owner.Try("/app", "Add funds", apptest.WithPassword(drive.Fields{"amount": "5"})).Text(), "disk is full, so nothing was changed")
	_, err = p.run("verify")
	apptest.Must(t, err)

	p.limitFiles(unix.RLIM_INFINITY)
	agent.HasMoney(10_000_00-paid*1_00, 0)
	for _, ids := range prepared {
		apptest.Equal(t, "the same call", apptest.State(agent.Op("execute_payment", ids)), "SUCCEEDED payment_succeeded")
	}
	agent.HasMoney(9_980_00, 0)
}
