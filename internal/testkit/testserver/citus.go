package testserver

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
)

type citusNode struct {
	Host        string
	Port        int
	Coordinator bool
}

// Citus creates a database on every node of the cluster whose coordinator PITH_TEST_CITUS names,
// and returns its URL; it is dropped when the test ends. The URL's user must be a superuser on
// every node. Debian has no Citus, so without the variable the test always skips.
func Citus(t testing.TB) string {
	t.Helper()
	setting := os.Getenv("PITH_TEST_CITUS")
	if setting == "" {
		t.Skip("set PITH_TEST_CITUS to the URL of a Citus coordinator")
	}
	coordinator, err := url.Parse(setting)
	if err != nil || coordinator.Host == "" {
		t.Fatal("PITH_TEST_CITUS must look like postgres://user:password@host:port/database")
		return ""
	}
	nodes, err := citusNodes(*coordinator)
	must(t, "list the Citus nodes", err)

	// Citus keeps its list of nodes per database, and does not propagate CREATE DATABASE.
	name := newDatabaseName()
	database := createCitusDatabase(t, *coordinator, name)
	for _, node := range nodes {
		register := "SELECT citus_set_coordinator_host($1, $2)"
		if !node.Coordinator {
			worker := *coordinator
			worker.Host = net.JoinHostPort(node.Host, strconv.Itoa(node.Port))
			createCitusDatabase(t, worker, name)
			register = "SELECT citus_add_node($1, $2)"
		}
		must(t, "register a Citus node", withPostgres(database, func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, register, node.Host, node.Port)
			return err
		}))
	}
	return database.String()
}

// citusNodes lists the coordinator, if it is registered, before the workers.
func citusNodes(coordinator url.URL) (nodes []citusNode, err error) {
	err = withPostgres(coordinator, func(ctx context.Context, conn *pgx.Conn) error {
		rows, err := conn.Query(ctx, `SELECT nodename, nodeport, groupid = 0 FROM pg_dist_node
			WHERE isactive AND noderole = 'primary' ORDER BY groupid`)
		if err != nil {
			return err
		}
		nodes, err = pgx.CollectRows(rows, pgx.RowToStructByPos[citusNode])
		return err
	})
	return nodes, err
}

func createCitusDatabase(t testing.TB, node url.URL, name string) url.URL {
	t.Helper()
	must(t, "create a database", execPostgres(node, "CREATE DATABASE "+name))
	t.Cleanup(func() {
		if err := execPostgres(node, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			t.Errorf("drop %s: %v", name, err)
		}
	})
	database := node
	database.Path = "/" + name
	must(t, "create the extension", execPostgres(database, "CREATE EXTENSION IF NOT EXISTS citus"))
	return database
}

func execPostgres(database url.URL, statement string) error {
	return withPostgres(database, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, statement)
		return err
	})
}

func withPostgres(database url.URL, do func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, database.String())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := do(ctx, conn); err != nil {
		return fmt.Errorf("%s: %w", database.Host, err)
	}
	return nil
}
