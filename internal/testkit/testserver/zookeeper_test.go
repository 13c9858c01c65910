package testserver

import (
	"io"
	"log"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"pith/internal/testkit/pithtest"
)

func TestZooKeeperKeepsDataThroughAKillButNotAWipe(t *testing.T) {
	pithtest.FullOnly(t, "the cluster tests in e2e wipe and restart ZooKeeper")
	var z *ZooKeeperServer
	timed(t, "start", func() { z = ZooKeeper(t) })
	connect := func() *zk.Conn {
		conn, _, err := zk.Connect([]string{z.Hosts}, 10*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
		must(t, "connect", err)
		return conn
	}
	exists := func() bool {
		conn := connect()
		defer conn.Close()
		found, _, err := conn.Exists("/kept")
		must(t, "look for a node", err)
		return found
	}
	conn := connect()
	_, err := conn.Create("/kept", nil, 0, zk.WorldACL(zk.PermAll))
	conn.Close()
	must(t, "create a node", err)

	z.Kill()
	timed(t, "restart", z.Restart)
	if !exists() {
		t.Error("a kill lost the node")
	}
	z.Wipe()
	if exists() {
		t.Error("a wipe kept the node")
	}
}
