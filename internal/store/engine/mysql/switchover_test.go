package mysql_test

import (
	"net/url"
	"strings"
	"testing"

	"pith/internal/store/storetest"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

func TestReadsLeaveAMySQLServerThatHasBeenDemoted(t *testing.T) {
	old, promoted := testserver.MySQL(t), testserver.MySQL(t)
	oldAddress := old.NewDatabase(t)
	u, admin := storetest.Must(url.Parse(oldAddress))(t), promoted.Open(t, promoted.NewDatabase(t))
	password, _ := u.User.Password()
	storetest.Must(admin.Exec("CREATE DATABASE IF NOT EXISTS " + u.Path[1:]))(t)
	storetest.Must(admin.Exec("ALTER USER '" + u.User.Username() + "'@'%' IDENTIFIED BY '" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(password) + "'"))(t)
	onPromoted := &storetest.Database{Address: strings.Replace(oldAddress, old.Addr, promoted.Addr, 1)}
	storetest.Insert(t, onPromoted.Open(t), onPromoted.Draft("new"))

	store := (&storetest.Database{Address: strings.Replace(oldAddress, old.Addr, old.Addr+","+promoted.Addr, 1)}).Open(t)
	if storetest.Must(store.Target(t.Context(), "new"))(t) != nil {
		t.Fatal("the first host was not chosen")
	}
	storetest.Must(old.Open(t, oldAddress).Exec("SET GLOBAL read_only = 1"))(t)
	pithtest.Eventually(t, "look-ups go to the other server", func() bool { return storetest.Must(store.Target(t.Context(), "new"))(t) != nil })
}
