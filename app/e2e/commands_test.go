package e2e

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/drive"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	cmd := command(t, []string{"DATABASE=real.db"}, "demo")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	apptest.Contains(t, string(output), "Paid $12.50", "over the per-payment limit of $50.00", "Paid $89.00")
	left, err := os.ReadDir(cmd.Dir)
	apptest.Must(t, err)
	apptest.Equal(t, "files left behind", len(left), 0)
}

func TestEachStartPrintsANewSetupLinkUntilThereIsAnOwner(t *testing.T) {
	t.Parallel()
	p := serve(t)
	first := p.SetupLink
	apptest.Must(t, p.stop())
	p.start()
	for _, link := range []string{first, "/", "/app", "/app/sign-in", "/app/setup"} {
		apptest.Contains(t, p.Stranger().Get(link).Text(), "Open the setup link that the server printed")
	}
	used := p.SetupLink
	owner := p.SetUp("USD")
	apptest.Equal(t, "a used link", p.Stranger().Get(used).Status, http.StatusNotFound)

	apptest.Must(t, p.stop())
	p.start()
	apptest.Equal(t, "the setup link", p.SetupLink, "")
	apptest.Contains(t, owner.Get("/app").Text(), "$10,000.00")
}

func TestHealthcheckAndASecondServer(t *testing.T) {
	t.Parallel()
	p := serve(t)
	output, err := p.run("healthcheck")
	apptest.Must(t, err)
	apptest.Equal(t, "healthcheck", output, "ok\n")

	alias := filepath.Join(t.TempDir(), "alias.db")
	apptest.Must(t, os.Symlink(p.database, alias))
	for _, database := range []string{p.database, alias} {
		second, err := command(t, []string{"DATABASE=" + database, "LISTEN=127.0.0.1:0"}).CombinedOutput()
		apptest.Equal(t, "the second server failed", err != nil, true)
		apptest.Contains(t, string(second), "another server is already using the database")
	}

	apptest.Must(t, p.stop())
	output, err = p.run("healthcheck")
	apptest.Equal(t, "healthcheck failed", err != nil, true)
	apptest.Contains(t, output, "no server answers")
}

func TestAFailedStartSaysWhy(t *testing.T) {
	t.Parallel()
	for setting, parts := range map[string][]string{
		"DATABASE=missing/purser.db": {"missing/purser.db", "user id " + strconv.Itoa(os.Getuid()), "create the folder"},
		"APPROVAL_WINDOW=24":         {"approval.window", "a unit"},
		"APROVAL_WINDOW=1h":          {"did you mean PURSER_APPROVAL_WINDOW?"},
	} {
		output, err := command(t, []string{"LISTEN=127.0.0.1:0", setting}).CombinedOutput()
		apptest.Equal(t, setting+" failed", err != nil, true)
		apptest.Contains(t, string(output), parts...)
	}
}

func TestRecoverWorksWhileServing(t *testing.T) {
	t.Parallel()
	p := serve(t)
	before := p.SetUp("USD")
	output, _ := p.run("recover", "nobody")
	apptest.Contains(t, output, "the owners are [Admin]")

	output, err := p.run("recover", "admin")
	apptest.Must(t, err)
	link := regexp.MustCompile(`http\S+`).FindString(output)
	after := p.Stranger()
	apptest.Contains(t, after.Do(link, "Set the password", drive.Fields{"password": "a new password"}).Text(), "$10,000.00")
	apptest.Equal(t, "the earlier browser's page", before.Get("/app").URL.Path, "/app/sign-in")
	apptest.Equal(t, "the link, again", p.Stranger().Get(link).Status, http.StatusNotFound)
	apptest.Equal(t, "the old password", before.Try("/app", "Sign in", apptest.WithPassword(drive.Fields{"name": "Admin"})).Status, http.StatusForbidden)
}

func TestAClientThatNeverFinishesItsRequestIsDropped(t *testing.T) {
	t.Parallel()
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", serve(t).Address)
	apptest.Must(t, err)
	defer connection.Close()
	apptest.Must(t, connection.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(connection, "POST /mcp HTTP/1.1\r\nHost: localhost\r\n")
	apptest.Must(t, err)
	_, err = io.ReadAll(connection)
	apptest.Must(t, err)
}
