package traffic

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

const (
	callPause   = 100 * time.Millisecond
	callTimeout = 5 * time.Second
	// keptConnections are made one after another, so that a balancer gives one to each control plane.
	keptConnections = 3
)

// callers write to the Kubernetes API, each one call at a time. Some keep their connection until a call fails, as
// controllers do. The last makes one for every call, as kubectl does, and so meets every member of a balancer.
type callers struct {
	stop func()

	mu    sync.Mutex
	calls [keptConnections + 1][]call
}

// startCallers returns once each caller has been served.
func startCallers(t lab.T, clients *lab.Cluster) *callers {
	server, credentials := readKubeconfig(t, clients)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	c := &callers{stop: func() {
		cancel()
		running.Wait()
	}}
	for i := range c.calls {
		w := &writer{name: fmt.Sprintf("caller-%d", i), server: server, credentials: credentials, keeps: i < keptConnections}
		lab.Eventually(t, patience, "a first write", func() error { return w.write(ctx) })
		running.Go(func() {
			defer w.hangUp()
			for ; ctx.Err() == nil; time.Sleep(callPause) {
				began := time.Now()
				err := w.write(ctx)
				c.mu.Lock()
				c.calls[i] = append(c.calls[i], call{began: began, ended: time.Now(), err: err})
				c.mu.Unlock()
			}
		})
	}
	return c
}

func (c *callers) histories() [][]call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls[:])
}

// writer changes a ConfigMap of its own, which takes a quorum of etcd.
type writer struct {
	name, server string
	credentials  *tls.Config
	keeps        bool

	transport *http.Transport
}

func (w *writer) write(ctx context.Context) error {
	if w.transport == nil {
		w.transport = &http.Transport{TLSClientConfig: w.credentials.Clone(), ForceAttemptHTTP2: true}
	}
	err := w.send(ctx)
	if err != nil || !w.keeps {
		w.hangUp()
	}
	return err
}

func (w *writer) hangUp() {
	if w.transport != nil {
		w.transport.CloseIdleConnections()
		w.transport = nil
	}
}

func (w *writer) send(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body := fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q}, "data": {"at": %q}}`,
		w.name, time.Now().Format(time.RFC3339Nano))
	url := w.server + "/api/v1/namespaces/default/configmaps/" + w.name + "?fieldManager=bench"
	request, err := http.NewRequestWithContext(ctx, http.MethodPatch, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/apply-patch+yaml")
	response, err := w.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return fmt.Errorf("%s: %s", response.Status, reply)
	}
	return err
}
