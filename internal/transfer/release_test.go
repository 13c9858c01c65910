package transfer_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"pith/internal/account/audit"
	"pith/internal/link"
	"pith/internal/store/schema"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/release"
	. "pith/internal/testkit/servertest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

// TestWriteFixtures writes the fixtures of the latest format. They are a furnished instance that has gone on to use
// what no export carries, and was killed with every kind of work unfinished.
func TestWriteFixtures(t *testing.T) {
	if os.Getenv("PITH_WRITE_FIXTURES") == "" {
		t.Skip("set PITH_WRITE_FIXTURES to write the fixtures of a format that has not been released")
	}
	folder := release.SQLite().InFormat(schema.Latest).File("")
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatalf("%v; a released format's fixtures must stay, and an unreleased one's folder must be deleted first", err)
	}
	for _, e := range []release.Engine{release.SQLite(), {Name: "postgres", Server: testserver.Postgres(t)}, {Name: "mysql", Server: testserver.MySQL(t)}} {
		if !t.Run(e.Name, func(t *testing.T) { writeFixtures(t, e.InFormat(schema.Latest)) }) {
			return
		}
	}
}

// keeper uses an instance, and notes what it must know to ask about it later.
type keeper struct {
	furnished
	engine  release.Engine
	secrets release.Secrets
	// boss is an admin's token, and shop one of seller's that can only create.
	boss, shop string
	// These were given out by the instance.
	clickID, onceCookie, changeID string
}

func writeFixtures(t *testing.T, e release.Engine) {
	k, db := &keeper{engine: e}, e.Empty(t)
	for _, stage := range []func(*testing.T){
		func(t *testing.T) { k.furnished = furnish(t, db) },
		k.recycle, k.reconcile, k.work, k.ageClicks, k.orderCertificate, k.lastMinute, k.leaveWorkUnfinished,
	} {
		if !t.Run("stage", stage) { // whose end closes what the stage has opened
			return
		}
	}
	k.clock.Advance(15 * time.Second)
	k.secrets.Token = k.token
	writeFile(t, e.DatabaseFile(), dump(t, e, db))
	exported := release.Export(t, e.Database(t), k.clock)
	expectEveryFeature(t, exported)
	writeFile(t, e.ExportFile(), []byte(exported))
	writeFile(t, e.AnswersFile(), Must(json.MarshalIndent(k.record(t), "", " ")))
}

// serve starts a server as it is when the answers are recorded.
func (k *keeper) serve(t *testing.T, flags ...string) *Instance {
	return StartOn(t, k.db, k.clock, append(append(BehindProxy(), "--public-url", "http://sho.rt", "--check-pause", "0s"), flags...)...)
}

// request takes a line such as "DELETE /teams/Sales" and a body, expects success, and returns the ID in the answer.
func request(t *testing.T, c *pithtest.Client, line string, body any) string {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	r := c.Do(t, method, api.Prefix+path, body)
	Same(t, line+" fails: "+r.String(), r.Status >= http.StatusBadRequest, false)
	var made struct{ ID string }
	_ = json.Unmarshal(r.Body, &made) // many answers have none
	return made.ID
}

// expectEveryFeature goes by the program's own lists, so a new action or setting must be used before the next format is kept.
func expectEveryFeature(t *testing.T, exported string) {
	var texts []string
	for _, action := range audit.Actions() {
		texts = append(texts, `"action":"`+string(action)+`"`)
	}
	for _, kind := range link.ConditionTypes() {
		texts = append(texts, `"type":"`+kind+`"`)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[link.Snapshot]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			texts = append(texts, `(?m)^\{"link":.*"`+name+`":`, `(?m)^\{"change":.*"`+name+`":`)
		}
	}
	for _, text := range texts {
		if !regexp.MustCompile(text).MatchString(exported) {
			t.Errorf("the export has no %s", text)
		}
	}
}

// dump returns a closed SQLite file, or what a server's own tool makes of a database.
func dump(t *testing.T, e release.Engine, db string) []byte {
	if e.Server == nil {
		_, err := os.Stat(db + "-wal")
		Same(t, "that the log has been emptied into the file", os.IsNotExist(err), true)
		return release.Read(db)
	}
	u := Must(url.Parse(db))
	password, _ := u.User.Password()
	tool := exec.CommandContext(t.Context(), "pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=100", db)
	if e.Name == "mysql" {
		tool = exec.CommandContext(t.Context(), "mariadb-dump", "--no-defaults", "--compact", "--hex-blob", "--protocol=tcp",
			"--host="+u.Hostname(), "--port="+u.Port(), "--user="+u.User.Username(), "--password="+password, u.Path[1:])
	}
	tool.Stderr = t.Output()
	return regexp.MustCompile(`(?m)^(\\(un)?restrict |-- Dumped |/\*M!999999).*\n`).ReplaceAll(Must(tool.Output()), nil) // not SQL
}

func writeFile(t *testing.T, path string, data []byte) {
	if filepath.Ext(path) == ".gz" {
		var packed bytes.Buffer
		w := Must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
		Must(w.Write(data))
		Same(t, "compressing", w.Close(), nil)
		data = packed.Bytes()
	}
	Same(t, "writing", os.WriteFile(path, data, 0o644), nil)
}
