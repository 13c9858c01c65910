package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"pith/internal/web/api"
)

// mcpStream stands between the SDK and the standard streams. It answers a malformed line with JSON-RPC's error,
// where the SDK would end the session and drop the answers to calls under way.
type mcpStream struct {
	lines   *bufio.Scanner
	unread  bytes.Buffer
	writing sync.Mutex
	out     io.Writer
}

func newMCPStream(in io.Reader, out io.Writer) *mcpStream {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, api.MaxBody)
	return &mcpStream{lines: lines, out: out}
}

func (s *mcpStream) Read(p []byte) (int, error) {
	for s.unread.Len() == 0 && s.lines.Scan() {
		line := bytes.TrimSpace(s.lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if code, message := checkMessage(line); code == 0 {
			s.unread.Write(line)
			s.unread.WriteByte('\n')
		} else if _, err := fmt.Fprintf(s, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message); err != nil {
			return 0, err
		}
	}
	if err := s.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return 0, fmt.Errorf("a message is past the limit of %d MiB", api.MaxBody>>20)
	} else if err != nil {
		return 0, err
	}
	return s.unread.Read(p)
}

// checkMessage returns a code of 0 for a line to pass on. A batch is for the SDK to check.
func checkMessage(line []byte) (code int, message string) {
	if !json.Valid(line) {
		return jsonrpc.CodeParseError, "the line is not JSON; send each message on one line"
	}
	if _, err := jsonrpc.DecodeMessage(line); err != nil && line[0] != '[' {
		return jsonrpc.CodeInvalidRequest, `the line is not a JSON-RPC message, which has "jsonrpc": "2.0" and a "method"`
	}
	return 0, ""
}

func (s *mcpStream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.out.Write(p)
}

// Close leaves the standard streams open.
func (*mcpStream) Close() error { return nil }
