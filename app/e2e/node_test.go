package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"purser/app/apptest"
)

const oldestNode = 24

// nodeFile is a path under the folder of scripts and npm packages, which must be installed.
func nodeFile(t testing.TB, path string) string {
	t.Helper()
	folder := filepath.Join(apptest.Root(), "app", "e2e", "testdata", "node")
	if _, err := os.Stat(filepath.Join(folder, "node_modules")); err != nil {
		apptest.Lacking(t, "the npm packages: npm ci --prefix app/e2e/testdata/node")
	}
	return filepath.Join(folder, path)
}

// nodeScript prepares a run of a script in testdata/node. It gets an empty home, and none of the user's settings.
func nodeScript(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	node := apptest.Program(t, "node")
	version, err := exec.CommandContext(t.Context(), node, "--version").Output()
	apptest.Must(t, err)
	var major int
	if _, err := fmt.Sscanf(string(version), "v%d", &major); err != nil || major < oldestNode {
		apptest.Lacking(t, fmt.Sprintf("Node %d or later, not %s", oldestNode, bytes.TrimSpace(version)))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*stepPatience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, node, append([]string{nodeFile(t, script)}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + filepath.Dir(node), "HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "NO_COLOR=1"}
	return cmd
}

// nodeCLI prepares a run of a command that one of the npm packages installs.
func nodeCLI(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	return nodeScript(t, filepath.Join("node_modules", ".bin", name), args...)
}

// stdoutOf runs a command that must succeed.
func stdoutOf(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// transcript is a file that a running program prints to.
type transcript struct {
	*os.File
	t testing.TB
}

// newTranscript returns an empty one, which is shown if the test fails.
func newTranscript(t testing.TB) transcript {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	apptest.Must(t, err)
	printed := transcript{file, t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the program printed:\n%s", printed)
		}
		_ = file.Close()
	})
	return printed
}

func (p transcript) String() string {
	text, _ := os.ReadFile(p.Name())
	return string(text)
}

// await waits for a whole line that matches pattern, and returns what its last group matched.
func (p transcript) await(pattern string) string {
	p.t.Helper()
	line := regexp.MustCompile("(?m)^" + pattern + "\n")
	apptest.Eventually(p.t, "the program prints "+pattern, func() bool { return line.MatchString(p.String()) })
	return line.FindStringSubmatch(p.String())[line.NumSubexp()]
}

// launch starts a command from nodeScript or nodeCLI, which ends with the test at the latest.
func launch(t testing.TB, cmd *exec.Cmd) transcript {
	t.Helper()
	printed := newTranscript(t)
	cmd.Stdout, cmd.Stderr = printed.File, printed.File
	apptest.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return printed
}
