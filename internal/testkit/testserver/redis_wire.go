package testserver

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
)

// call speaks RESP2 itself, because a client library would follow redirections, retry,
// and add commands of its own to the server's statistics.
func (r *RedisServer) call(ctx context.Context, args ...string) (string, error) {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "tcp", r.Addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	if _, err := io.WriteString(conn, encodeCommand("AUTH", r.password)+encodeCommand(args...)); err != nil {
		return "", err
	}
	replies := bufio.NewReader(conn)
	if _, err := readReply(replies); err != nil {
		return "", err
	}
	return readReply(replies)
}

func encodeCommand(args ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "*%d\r\n", len(args))
	for _, arg := range args {
		fmt.Fprintf(&b, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return b.String()
}

func readReply(r *bufio.Reader) (string, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return "", err
	}
	kind, text := line[0], strings.TrimSuffix(line[1:], "\r\n")
	switch kind {
	case '+', ':':
		return text, nil
	case '-':
		return "", errors.New(text)
	}

	size, err := strconv.Atoi(text)
	switch {
	case err != nil:
		return "", fmt.Errorf("reply %q: %w", line, err)
	case size < 0:
		return "", nil
	case kind == '$':
		bulk := make([]byte, size+len("\r\n"))
		_, err := io.ReadFull(r, bulk)
		return string(bulk[:size]), err
	}
	elements := make([]string, size)
	for i := range elements {
		if elements[i], err = readReply(r); err != nil {
			return "", err
		}
	}
	return strings.Join(elements, "\n"), nil
}
