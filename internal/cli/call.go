package cli

import (
	"fmt"
	"net/http"
)

// Helpers for the commands that make a single API call.

// call sends body, and prints the response: as JSON with --json, and otherwise as line formats it.
func call[Out, In any](in *invocation, mode access, method, route string, body In, line func(Out) string) error {
	return in.withClient(mode, func(client *client) error {
		out, err := send[Out](client, method, route, body)
		if err != nil {
			return err
		}
		return printResult(in, out, line(out))
	})
}

// fetch is call for a route that is only read.
func fetch[Out any](in *invocation, route string, line func(Out) string) error {
	return in.withClient(existing, func(client *client) error {
		out, err := get[Out](client, route)
		if err != nil {
			return err
		}
		return printResult(in, out, line(out))
	})
}

// listRows fetches and prints a list that is not paginated.
func listRows[All, T any](in *invocation, route string, open func(All) []T, header []string, cells func(T) []string) error {
	return in.withClient(existing, func(client *client) error {
		all, err := get[All](client, route)
		if err != nil {
			return err
		}
		if len(open(all)) == 0 {
			fmt.Fprintln(in.stderr, "There are none.")
		}
		return printRows(in, open(all), header, cells)
	})
}

// remove sends DELETE to route, and prints done on success.
func remove(in *invocation, route, done string) error {
	return in.withClient(existing, func(client *client) error {
		_, err := exchange[none](client, http.MethodDelete, route, nil)
		if err == nil {
			fmt.Fprintln(in.stderr, printable(done))
		}
		return err
	})
}
