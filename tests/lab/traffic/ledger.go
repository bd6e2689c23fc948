package daytwo

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

const writeEvery = 250 * time.Millisecond

// writer creates numbered ConfigMaps through the endpoint, and remembers those that were acknowledged.
type writer struct {
	client *http.Client
	url    string
	stop   func()

	mu           sync.Mutex
	acknowledged []string
}

func startWriter(t *testing.T, clients *lab.Cluster) *writer {
	var config struct {
		Clusters []struct {
			Cluster struct {
				Server    string `json:"server"`
				Authority []byte `json:"certificate-authority-data"`
			} `json:"cluster"`
		} `json:"clusters"`
		Users []struct {
			User struct {
				Certificate []byte `json:"client-certificate-data"`
				Key         []byte `json:"client-key-data"`
			} `json:"user"`
		} `json:"users"`
	}
	require.NoError(t, json.Unmarshal([]byte(clients.MustKubectl(t, "config", "view", "--raw", "-o", "json")), &config))
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(config.Clusters[0].Cluster.Authority))
	certificate, err := tls.X509KeyPair(config.Users[0].User.Certificate, config.Users[0].User.Key)
	require.NoError(t, err)

	w := &writer{url: config.Clusters[0].Cluster.Server + "/api/v1/namespaces/default/configmaps", client: &http.Client{
		Timeout:   5 * time.Second,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}}},
	}}
	number := 0
	w.stop = repeat(t, writeEvery, func(ctx context.Context) {
		number++
		w.write(ctx, fmt.Sprintf("write-%d", number))
	})
	return w
}

// repeat works in the background until the test ends or stop is called.
func repeat(t *testing.T, interval time.Duration, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			work(ctx)
			select {
			case <-ctx.Done():
			case <-time.After(interval):
			}
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func (w *writer) write(ctx context.Context, name string) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, strings.NewReader(fmt.Sprintf(`{"metadata":{"name":%q}}`, name)))
	if err != nil {
		return
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if json.NewDecoder(response.Body).Decode(&struct{}{}) == nil && response.StatusCode == http.StatusCreated {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.acknowledged = append(w.acknowledged, name)
	}
}

func (w *writer) written() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.acknowledged)
}

// requireProgress waits for a write that is acknowledged from now on.
func (w *writer) requireProgress(t *testing.T) {
	t.Helper()
	before := len(w.written())
	require.Eventually(t, func() bool { return len(w.written()) > before }, patience, writeEvery, "the endpoint takes no writes")
}

func (w *writer) requireNothingLost(t *testing.T, clients *lab.Cluster) {
	t.Helper()
	written := w.written()
	require.NotEmpty(t, written)
	var listed string
	lab.Eventually(t, patience, "the list of ConfigMaps", func() (err error) {
		listed, err = clients.Kubectl("get", "configmaps", "-o", "jsonpath={.items[*].metadata.name}")
		return err
	})
	stored := strings.Fields(listed)
	require.Empty(t, slices.DeleteFunc(written, func(name string) bool { return slices.Contains(stored, name) }), "acknowledged writes are lost")
	t.Logf("all %d acknowledged writes are there", len(written))
}
