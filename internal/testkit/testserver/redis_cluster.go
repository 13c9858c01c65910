package testserver

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

const (
	redisMasters = 3
	redisSlots   = 16384
)

// RedisClusterServers is a Redis Cluster of three masters, each with one replica.
type RedisClusterServers struct {
	// URL is redis://:password@host:port?addr=host:port&addr=… and lists every node.
	URL string
	// Nodes holds the first masters, then their replicas in the same order.
	Nodes []*RedisServer
}

// RedisCluster starts a cluster and returns once it is healthy. It needs Redis 7 or later.
func RedisCluster(t testing.TB) *RedisClusterServers {
	t.Helper()
	c := &RedisClusterServers{}
	password := newPassword()
	var others []string
	for i := range 2 * redisMasters {
		bus := strconv.Itoa(FreePort(t))
		node := startRedis(t, password,
			"--cluster-enabled", "yes",
			"--cluster-port", bus,
			"--cluster-node-timeout", "1500",
			"--cluster-replica-validity-factor", "0",
			"--cluster-allow-replica-migration", "no",
			"--masterauth", password,
			"--repl-diskless-sync-delay", "0",
			"--repl-diskless-load", "swapdb", // Otherwise a replica keeps a snapshot on disk.
			"--repl-ping-replica-period", "1",
		)
		node.Do(t, "CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		if i < redisMasters {
			first, last := i*redisSlots/redisMasters, (i+1)*redisSlots/redisMasters-1
			node.Do(t, "CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(first), strconv.Itoa(last))
		}
		for _, peer := range c.Nodes {
			peer.Do(t, "CLUSTER", "MEET", loopback, strconv.Itoa(node.port), bus)
		}
		c.Nodes, others = append(c.Nodes, node), append(others, "addr="+node.Addr)
	}
	c.URL = c.Nodes[0].URL + "?" + strings.Join(others[1:], "&")

	for i, replica := range c.Nodes[redisMasters:] {
		master := c.Nodes[i].Do(t, "CLUSTER", "MYID")
		// This is refused until the replica has met its master.
		c.await(t, func(ctx context.Context) error {
			_, err := replica.call(ctx, "CLUSTER", "REPLICATE", master)
			return err
		})
	}
	c.AwaitHealthy(t)
	return c
}

// Masters returns the nodes that are up and believe that they are masters.
func (c *RedisClusterServers) Masters(t testing.TB) []*RedisServer {
	t.Helper()
	var masters []*RedisServer
	for _, node := range c.Nodes {
		if node.answering() && strings.HasPrefix(node.Do(t, "ROLE"), "master") {
			masters = append(masters, node)
		}
	}
	return masters
}

// AwaitHealthy waits until the nodes that are neither killed nor stalled agree on three masters
// among themselves, and the rest of them are synced replicas. After a master is killed,
// that means waiting for the failover.
func (c *RedisClusterServers) AwaitHealthy(t testing.TB) {
	t.Helper()
	c.await(t, c.healthy)
}

func (c *RedisClusterServers) await(t testing.TB, check func(context.Context) error) {
	t.Helper()
	err := poll(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		return check(ctx)
	})
	if err == nil {
		return
	}
	for _, node := range c.Nodes {
		t.Logf("redis %s, %s", node.Addr, node.logTail())
	}
	t.Fatalf("Redis Cluster is not healthy after %s: %v", patience, err)
}

func (c *RedisClusterServers) healthy(ctx context.Context) error {
	roles := make(map[*RedisServer]string)
	masters := 0
	for _, node := range c.Nodes {
		if !node.answering() {
			continue
		}
		role, err := node.settledRole(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", node.Addr, err)
		}
		roles[node] = role
		if role == "master" {
			masters++
		}
	}
	if masters != redisMasters {
		return fmt.Errorf("%d masters are up, not %d", masters, redisMasters)
	}
	for node := range roles {
		view, err := node.call(ctx, "CLUSTER", "NODES")
		if err != nil {
			return fmt.Errorf("%s: %w", node.Addr, err)
		}
		for peer, role := range roles {
			if flagsIn(view, peer.Addr) != role {
				return fmt.Errorf("%s does not see %s as a working %s:\n%s", node.Addr, peer.Addr, role, view)
			}
		}
	}
	return nil
}

// settledRole returns "master" or "slave", the protocol's words, for a node that is ready to serve.
func (r *RedisServer) settledRole(ctx context.Context) (string, error) {
	state, err := r.call(ctx, "CLUSTER", "INFO")
	if err != nil {
		return "", err
	}
	if !strings.Contains(state, "cluster_state:ok") {
		return "", fmt.Errorf("the cluster is down:\n%s", state)
	}
	replication, err := r.call(ctx, "INFO", "replication")
	switch {
	case err != nil:
		return "", err
	case strings.Contains(replication, "role:master"):
		return "master", nil
	case strings.Contains(replication, "master_link_status:up"):
		return "slave", nil
	}
	return "", fmt.Errorf("the replica is not synced:\n%s", replication)
}

// flagsIn returns the flags that a reply to CLUSTER NODES gives addr, other than "myself".
func flagsIn(view, addr string) string {
	for line := range strings.Lines(view) {
		if fields := strings.Fields(line); len(fields) > 2 && strings.HasPrefix(fields[1], addr+"@") {
			return strings.TrimPrefix(fields[2], "myself,")
		}
	}
	return ""
}
