package talosclient

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	defaultCallTimeout = 15 * time.Second
	maxMessageSize     = 32 << 20
	// An address may move to another machine at any time, and a call on a connection from before then
	// waits out its whole timeout. A handshake is cheaper than that risk.
	maxIdle = 3 * time.Second
)

// CallTimeout lets one call, or one stream, take longer than the usual 15 seconds.
func CallTimeout(limit time.Duration) grpc.CallOption { return callTimeout{limit: limit} }

type callTimeout struct {
	grpc.EmptyCallOption
	limit time.Duration
}

// route shares one connection between calls. After a call that got no answer, later calls use a new
// connection: gRPC alone cannot tell that the member behind a balancer has died, and backs off for
// longer than a reboot takes.
type route struct {
	dial func(context.Context) (net.Conn, error)

	mu      sync.Mutex
	current *connection
}

type connection struct {
	*grpc.ClientConn
	socket net.Conn
	// users counts the calls under way, and the route itself while the connection is current.
	users atomic.Int32
	// released is when a call on it last ended.
	released atomic.Pointer[time.Time]
}

// stale reports whether the current connection is unfit for the one call that has just acquired it.
func (c *connection) stale() bool {
	released := c.released.Load()
	idle := c.users.Load() == 2 && released != nil && time.Since(*released) > maxIdle
	return idle || c.GetState() != connectivity.Ready
}

func (c *connection) release() {
	now := time.Now()
	c.released.Store(&now)
	if c.users.Add(-1) == 0 {
		_ = c.Close()
		_ = c.socket.Close()
	}
}

// acquire returns a connection that the caller must release, and whether it had been used before.
func (r *route) acquire(ctx context.Context) (conn *connection, reused bool, err error) {
	r.mu.Lock()
	if conn = r.current; conn != nil {
		conn.users.Add(1)
	}
	r.mu.Unlock()
	if conn != nil {
		return conn, true, nil
	}

	socket, err := r.dial(ctx)
	if err != nil {
		return nil, false, err
	}
	var taken atomic.Bool
	client, err := grpc.NewClient("passthrough:///talos",
		grpc.WithTransportCredentials(insecure.NewCredentials()), // The socket is TLS already.
		grpc.WithIdleTimeout(0),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageSize)),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if taken.Swap(true) {
				return nil, errConnectionLost
			}
			return socket, nil
		}))
	if err != nil {
		return nil, false, errors.Join(err, socket.Close())
	}
	conn = &connection{ClientConn: client, socket: socket}
	conn.users.Add(1)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil {
		conn.users.Add(1)
		r.current = conn
	}
	return conn, false, nil
}

var errConnectionLost = errors.New("the connection was lost")

func (r *route) retire(conn *connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if conn != nil && r.current == conn {
		r.current = nil
		conn.release()
	}
}

func (r *route) close() {
	r.mu.Lock()
	conn := r.current
	r.mu.Unlock()
	r.retire(conn)
}

// channel is a route to one node, as a grpc.ClientConnInterface.
type channel struct {
	route *route
	// node, if set, asks the control plane at the other end to proxy.
	node string
}

// begin prepares a call. Its outcome must be passed to finish.
func (c channel) begin(ctx context.Context, options []grpc.CallOption) (_ context.Context, _ *connection, finish func(error), _ error) {
	conn, reused, err := c.route.acquire(ctx)
	if err == nil && reused && conn.stale() {
		c.route.retire(conn)
		conn.release()
		conn, _, err = c.route.acquire(ctx)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	limit := defaultCallTimeout
	for _, option := range options {
		if timeout, ok := option.(callTimeout); ok {
			limit = timeout.limit
		}
	}
	// The channel alone says which node is meant, whatever a library has put into the context.
	target := metadata.MD{}
	if c.node != "" {
		target.Set("node", c.node)
	}
	ctx = metadata.NewOutgoingContext(ctx, target)
	ctx, cancel := context.WithTimeout(ctx, limit)
	var once sync.Once
	return ctx, conn, func(err error) {
		once.Do(func() {
			cancel()
			if code := status.Code(err); code == codes.Unavailable || code == codes.DeadlineExceeded {
				c.route.retire(conn)
			}
			conn.release()
		})
	}, nil
}

func (c channel) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	ctx, conn, finish, err := c.begin(ctx, options)
	if err != nil {
		return err
	}
	err = conn.Invoke(ctx, method, request, reply, options...)
	finish(err)
	return err
}

func (c channel) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx, conn, finish, err := c.begin(ctx, options)
	if err != nil {
		return nil, err
	}
	// gRPC holds its own locks while it reports the end of a stream.
	onFinish := grpc.OnFinish(func(err error) { go finish(err) })
	stream, err := conn.NewStream(ctx, desc, method, append(options, onFinish)...)
	if err != nil {
		finish(err)
	}
	return stream, err
}
