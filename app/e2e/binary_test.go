// Package e2e drives the built binary, as its users do.
package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"purser/app/apptest"
)

// buildFolder holds what is built once for all tests.
var buildFolder string

func TestMain(m *testing.M) {
	var err error
	if buildFolder, err = os.MkdirTemp("", "purser-e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildFolder)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(buildFolder, "purser")
	compiler := exec.CommandContext(context.Background(), "go", "build", "-o", path, ".")
	compiler.Dir, compiler.Env = apptest.Root(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := compiler.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// binary returns the path of the built program.
func binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	apptest.Must(t, err)
	return path
}

// command prepares a run of the program, with settings as apptest.Start takes them.
func command(t testing.TB, settings []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary(t), args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), apptest.Environ(settings...)...)
	return cmd
}

// process is a server in a process of its own.
type process struct {
	*apptest.Site
	database string
	settings []string
	cmd      *exec.Cmd
	logPath  string
}

// serve starts the binary with no owner yet. It is killed when the test ends.
func serve(t testing.TB, settings ...string) *process {
	t.Helper()
	folder := t.TempDir()
	p := &process{database: filepath.Join(folder, "purser.db"), logPath: filepath.Join(folder, "log")}
	p.Site = &apptest.Site{T: t, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	p.settings = append([]string{"DATABASE=" + p.database, "LISTEN=127.0.0.1:0"}, settings...)
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("the server's log:\n%s", p.log())
		}
	})
	p.start()
	return p
}

var (
	listenLine = regexp.MustCompile(`msg=serving listen=(\S+) public_url=(\S+)`)
	setupLine  = regexp.MustCompile(`\S+/app/setup\?token=\S+`)
)

// start runs the server, again on the same file and address if it has run before.
func (p *process) start() {
	p.T.Helper()
	log, err := os.Create(p.logPath)
	apptest.Must(p.T, err)
	defer log.Close()
	p.cmd = command(p.T, p.settings, "serve")
	p.cmd.Stdout, p.cmd.Stderr = log, log
	apptest.Must(p.T, p.cmd.Start())
	apptest.Eventually(p.T, "the server starts", func() bool {
		return strings.Contains(p.log(), "Purser is running") || strings.Contains(p.log(), "purser: ")
	})
	serving := listenLine.FindStringSubmatch(p.log())
	if serving == nil {
		p.T.Fatalf("the server did not start: %s", p.log())
	}
	p.Address, p.URL, p.SetupLink = serving[1], serving[2], setupLine.FindString(p.log())
	p.settings = append(p.settings, "LISTEN="+p.Address)
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// stop asks the server to stop, and returns how it exited.
func (p *process) stop() error {
	p.Transport.CloseIdleConnections()
	apptest.Must(p.T, p.cmd.Process.Signal(syscall.SIGTERM))
	return p.cmd.Wait()
}

// kill ends the server with no warning.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
	p.Transport.CloseIdleConnections()
}

// run runs another command with the server's settings, and returns all that it printed.
func (p *process) run(args ...string) (string, error) {
	output, err := command(p.T, p.settings, args...).CombinedOutput()
	return string(output), err
}
