package cli

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// patientTransport reports the end of the input only once the calls under way are answered. The SDK would
// cancel them, and so drop the calls that a script pipes in.
type patientTransport struct{ mcp.Transport }

func (t patientTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	c := &patientConnection{Connection: conn}
	c.life, c.end = context.WithCancel(ctx)
	return c, err
}

type patientConnection struct {
	mcp.Connection
	// calls maps the ID of each call under way to its *mcpCall.
	calls sync.Map
	life  context.Context
	end   context.CancelFunc
}

type mcpCall struct {
	method   string
	answered chan struct{}
}

func (c *patientConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.calls.LoadOrStore(request.ID, &mcpCall{request.Method, make(chan struct{})})
	}
	if err != nil {
		c.awaitAnswers()
	}
	return message, err
}

func (c *patientConnection) awaitAnswers() {
	for _, value := range c.calls.Range {
		if call := value.(*mcpCall); call.method != "subscriptions/listen" { // which lasts as long as the session
			select {
			case <-call.answered:
			case <-c.life.Done():
			}
		}
	}
}

func (c *patientConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		if call, found := c.calls.LoadAndDelete(response.ID); found {
			close(call.(*mcpCall).answered)
		}
	}
	return err
}

func (c *patientConnection) Close() error {
	c.end()
	return c.Connection.Close()
}
