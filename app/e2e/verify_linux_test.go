package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"purser/app/apptest"
)

func TestVerifyWithNoRoomToSortFindsNoFault(t *testing.T) {
	t.Parallel()
	p := serve(t)
	apptest.Must(t, p.stop())
	// These rows add up, and are too many to sort in memory.
	tamper(t, p.database, `WITH RECURSIVE days (day) AS (SELECT 1 UNION ALL SELECT day + 1 FROM days WHERE day < 50000)
		INSERT INTO spending SELECT hex(zeroblob(400)), day, 0, 0 FROM days`)
	output, err := exec.CommandContext(t.Context(), apptest.Program(t, "sh"), "-c", `ulimit -f 1000 && exec "$0" verify "$1"`, binary(t), p.database).CombinedOutput()
	apptest.Equal(t, "it failed", err != nil, true)
	apptest.Contains(t, string(output), "TMPDIR")
	apptest.Equal(t, "it reports a fault", strings.Contains(string(output), "FAULT"), false)
}
