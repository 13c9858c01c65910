package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"pith/internal/testkit/pithtest"
)

func TestShlinkSDKCallsEveryMethodWithAnAdoptedKey(t *testing.T) {
	t.Parallel()
	const folder, oldKey = "testdata/shlink-sdk", "3f2b8c1e-7a44-4d0e-9b1a-5c6d7e8f9a0b"
	nodeJS := pithtest.Program(t, "node", "nodejs")
	if _, err := os.Stat(folder + "/node_modules/@shlinkio/shlink-js-sdk"); err != nil {
		pithtest.Lacking(t, "Shlink's SDK", "run npm ci in e2e/"+folder)
	}
	for _, transport := range []string{"fetch", "node"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			db := newSQLite(t)
			n := startNode(t, db)
			local(db).fails(t, 1, "give the old key on stdin", "token", "add", "Shlink", "--adopt")
			local(db).withStdin(oldKey+"\r\n").run(t, "token", "add", "Shlink", "--adopt", "--scope", "admin")

			ctx, cancel := context.WithTimeout(t.Context(), pithtest.Patience)
			defer cancel()
			script := exec.CommandContext(ctx, nodeJS, "calls.js", transport)
			script.Dir, script.Env = folder, environment([]string{"PITH_URL=" + n.Base, "PITH_TOKEN=" + oldKey})
			output, err := script.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			contains(t, string(output), "23 methods")

			n.stop(t)
			same(t, "the key is in the database", onDisk(t, db, oldKey), false)
		})
	}
}
