package testserver

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// Without forceSync a write still reaches the kernel, so it survives SIGKILL.
const zooKeeperConfig = `dataDir=%s
clientPortAddress=%s
clientPort=%d
tickTime=500
maxSessionTimeout=60000
maxClientCnxns=0
forceSync=no
preAllocSize=1024
admin.enableServer=false
4lw.commands.whitelist=srvr
`

// A ZooKeeperServer is one standalone ZooKeeper.
type ZooKeeperServer struct {
	*Process
	// Hosts is the server's host:port.
	Hosts string
}

// ZooKeeper starts a server.
func ZooKeeper(t testing.TB) *ZooKeeperServer {
	t.Helper()
	java := findProgram(t, "zookeeper", "java", "/usr/bin/java")
	jar := findFile(t, "zookeeper", "/usr/share/java/zookeeper.jar")

	dir, port := newWorkdir(t), FreePort(t)
	z := &ZooKeeperServer{Hosts: address(port)}
	z.Process = newProcess(dir, java, z.serving)
	z.start(
		"-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true",
		"-Dzookeeper.jmx.log4j.disable=true",
		// The jar's manifest names all it needs except a logger.
		"-cp", jar+":/usr/share/java/slf4j-simple.jar",
		"org.apache.zookeeper.server.ZooKeeperServerMain",
		dir.write("zoo.cfg", fmt.Sprintf(zooKeeperConfig, dir.path("data"), loopback, port)),
	)
	return z
}

// Wipe kills the server, erases all its data and starts it again. As after a real loss, it then
// turns away any client that has seen a later transaction than its own, until that client is replaced.
func (z *ZooKeeperServer) Wipe() {
	z.dir.t.Helper()
	z.Kill()
	must(z.dir.t, "erase ZooKeeper's data", os.RemoveAll(z.dir.path("data")))
	z.Restart()
}

func (z *ZooKeeperServer) serving(ctx context.Context) error {
	// A question that arrives while the server is starting may never be answered.
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "tcp", z.Hosts)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return err
	}
	status, err := io.ReadAll(conn)
	if err == nil && !strings.Contains(string(status), "Mode: standalone") {
		return fmt.Errorf("not serving: %q", status)
	}
	return err
}
