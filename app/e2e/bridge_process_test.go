package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"purser/app/apptest"
	"purser/app/drive"
)

// noisyBrowser stands in for the real one. It notes its link, and prints what must not reach the client.
const noisyBrowser = "#!/bin/sh\necho 'Opening in existing browser session.'\necho \"$1\" >> \"$HOME/opened-$PPID\"\n"

// bridgeProcess is `purser bridge`, seen from its client.
type bridgeProcess struct {
	t            *testing.T
	cmd          *exec.Cmd
	stdin        io.WriteCloser
	home, output string
	linesRead    int
}

// startBridge runs a bridge for the user whose home this is. It is killed when the test ends.
func startBridge(t *testing.T, home string, settings []string, args ...string) *bridgeProcess {
	t.Helper()
	b := &bridgeProcess{t: t, cmd: command(t, settings, append([]string{"bridge"}, args...)...), home: home, output: t.TempDir()}
	programs := t.TempDir()
	for _, opener := range []string{"xdg-open", "open"} {
		apptest.Must(t, os.WriteFile(filepath.Join(programs, opener), []byte(noisyBrowser), 0o700))
	}
	b.cmd.Env = append(b.cmd.Env, "HOME="+home, "XDG_CONFIG_HOME=", "PATH="+programs)
	for name, stream := range map[string]*io.Writer{"stdout": &b.cmd.Stdout, "stderr": &b.cmd.Stderr} {
		file, err := os.Create(filepath.Join(b.output, name))
		apptest.Must(t, err)
		defer file.Close()
		*stream = file
	}
	var err error
	b.stdin, err = b.cmd.StdinPipe()
	apptest.Must(t, err)
	apptest.Must(t, b.cmd.Start())
	t.Cleanup(func() {
		_ = b.cmd.Wait()
		if t.Failed() {
			t.Logf("the bridge's log:\n%s", b.log())
		}
	})
	return b
}

func (b *bridgeProcess) send(line string) {
	b.t.Helper()
	_, err := fmt.Fprintln(b.stdin, line)
	apptest.Must(b.t, err)
}

func (b *bridgeProcess) call(id int, tool string, args drive.Args) {
	b.t.Helper()
	line, err := json.Marshal(drive.Args{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": drive.Args{"name": tool, "arguments": args}})
	apptest.Must(b.t, err)
	b.send(string(line))
}

// ask calls a tool with no arguments, and returns the next line.
func (b *bridgeProcess) ask(tool string) string {
	b.t.Helper()
	b.call(100, tool, nil)
	return b.next()
}

// next waits for the next line of stdout, which must be JSON-RPC.
func (b *bridgeProcess) next() string {
	b.t.Helper()
	apptest.Eventually(b.t, "the bridge answers", func() bool { return len(b.stdout()) > b.linesRead })
	line := b.stdout()[b.linesRead]
	b.linesRead++
	var message struct{ JSONRPC string }
	apptest.Must(b.t, json.Unmarshal([]byte(line), &message))
	apptest.Equal(b.t, "jsonrpc", message.JSONRPC, "2.0")
	return line
}

// finish ends the input. The bridge must exit cleanly, with nothing more to say.
func (b *bridgeProcess) finish() {
	b.t.Helper()
	_ = b.stdin.Close()
	apptest.Must(b.t, b.cmd.Wait())
	apptest.Equal(b.t, "further output", b.stdout()[b.linesRead:], []string{})
}

// link waits for the nth sign-in link, which must be both opened and printed.
func (b *bridgeProcess) link(n int) string {
	b.t.Helper()
	apptest.Eventually(b.t, "the bridge opens a browser", func() bool { return len(b.links()) >= n })
	link := b.links()[n-1]
	apptest.Contains(b.t, b.log(), link)
	return link
}

func (b *bridgeProcess) links() []string {
	return wholeLines(filepath.Join(b.home, fmt.Sprint("opened-", b.cmd.Process.Pid)))
}

func (b *bridgeProcess) stdout() []string { return wholeLines(filepath.Join(b.output, "stdout")) }

func (b *bridgeProcess) log() string {
	return strings.Join(wholeLines(filepath.Join(b.output, "stderr")), "\n")
}

func wholeLines(path string) []string {
	content, _ := os.ReadFile(path)
	lines := strings.Split(string(content), "\n")
	return lines[:len(lines)-1]
}

// bridgeTokenFile finds the one file of tokens under home.
func bridgeTokenFile(t *testing.T, home string) string {
	t.Helper()
	var found []string
	apptest.Must(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".json" {
			found = append(found, path)
		}
		return err
	}))
	apptest.Equal(t, "files of tokens", len(found), 1)
	return found[0]
}
