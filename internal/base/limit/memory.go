package limit

import (
	"context"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"pith/internal/base/fault"
)

// The bytes that large request bodies may take at once, and the same again for large answers. Parsed or
// encoded, they take several times as much.
const (
	bytesPerUser = 16 << 20
	bytesInAll   = 24 << 20
	// maxAnswer is for the few answers that cannot be cut into pages. One past bytesPerUser takes its user's whole share.
	maxAnswer = 40 << 20
	// freeBytes is the size up to which a body or an answer is not counted.
	freeBytes = 64 << 10
	// bodyWait is how long a body waits for room.
	bodyWait = 30 * time.Second
)

// Memory bounds what the requests under way hold. No user can take all of it.
type Memory struct{ bodies, answers *pool }

// NewMemory returns a Memory with nothing reserved.
func NewMemory() *Memory { return &Memory{newPool(), newPool()} }

type pool struct {
	all   *semaphore.Weighted
	users sync.Map // a *semaphore.Weighted by name; there are no more than the instance has users
}

func newPool() *pool { return &pool{all: semaphore.NewWeighted(bytesInAll)} }

// reservation is the part of a pool that one request holds.
type reservation struct {
	*pool
	share *semaphore.Weighted
	bytes int64
}

// raise grows the reservation to size, using acquire on each semaphore. A reservation never shrinks.
func (r *reservation) raise(user string, size int64, acquire func(*semaphore.Weighted, int64) bool) error {
	more := size - r.bytes
	if size <= freeBytes || more <= 0 {
		return nil
	}
	if r.share == nil {
		share, _ := r.users.LoadOrStore(user, semaphore.NewWeighted(bytesPerUser))
		r.share = share.(*semaphore.Weighted)
	}
	if acquire(r.share, more) {
		if acquire(r.all, more) {
			r.bytes = size
			return nil
		}
		r.share.Release(more)
	}
	busy := fault.New(fault.Limited, "", "too many large requests are under way: the limit is %d MiB for one user and %d MiB in all; try again shortly",
		bytesPerUser>>20, bytesInAll>>20)
	busy.Wait = time.Second
	return busy
}

func (r *reservation) release() {
	if r.bytes > 0 {
		r.share.Release(r.bytes)
		r.all.Release(r.bytes)
		r.bytes = 0
	}
}

type (
	requestKey struct{}
	// request is what one request holds. Work that the request has started may outlive it.
	request struct {
		mu           sync.Mutex
		body, answer reservation
		ended        bool
	}
)

// Begin returns a context for one request, which ReserveAnswer and Body charge. end releases the reservations.
func (m *Memory) Begin(ctx context.Context) (_ context.Context, end func()) {
	r := &request{body: reservation{pool: m.bodies}, answer: reservation{pool: m.answers}}
	return context.WithValue(ctx, requestKey{}, r), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ended = true
		r.body.release()
		r.answer.release()
	}
}

// charge does nothing outside a request, as in a command that opens the database itself.
func charge(ctx context.Context, raise func(*request) error) error {
	r, ok := ctx.Value(requestKey{}).(*request)
	if !ok {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return nil
	}
	return raise(r)
}

// ReserveAnswer notes that the request holds up to size bytes for its answer. It refuses rather than
// waits, since a caller that waited would hold the bytes meanwhile.
func ReserveAnswer(ctx context.Context, user string, size int) error {
	if size > maxAnswer {
		return fault.Bad("", "the answer would be larger than the limit of %d MiB; ask for less at a time", maxAnswer>>20)
	}
	return charge(ctx, func(r *request) error {
		return r.answer.raise(user, min(int64(size), bytesPerUser), (*semaphore.Weighted).TryAcquire)
	})
}

// Body returns a reader of a request's body that is to be held in memory. Once the body proves large,
// the reader waits until there is room for all of it. length is the Content-Length, or -1, and most is
// the limit that the caller enforces.
func Body(ctx context.Context, user string, body io.ReadCloser, length, most int64) io.ReadCloser {
	if length < 0 || length > most {
		length = most
	}
	return &reservingBody{ReadCloser: body, ctx: ctx, user: user, size: length}
}

type reservingBody struct {
	io.ReadCloser
	ctx        context.Context
	user       string
	size, read int64
	reserved   bool
}

func (b *reservingBody) Read(p []byte) (int, error) {
	if b.read > freeBytes && !b.reserved {
		ctx, cancel := context.WithTimeout(b.ctx, bodyWait)
		defer cancel()
		wait := func(s *semaphore.Weighted, n int64) bool { return s.Acquire(ctx, n) == nil }
		if err := charge(ctx, func(r *request) error { return r.body.raise(b.user, b.size, wait) }); err != nil {
			return 0, err
		}
		b.reserved = true
	}
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	return n, err
}
