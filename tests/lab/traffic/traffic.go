// Package traffic keeps a cluster at work while a test or a benchmark changes it, and says what its users met with.
package traffic

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// patience is the limit of any wait for a cluster.
const patience = 5 * time.Minute

// Repeat works in the background until the test ends or stop is called.
func Repeat(t lab.T, interval time.Duration, work func(context.Context)) (stop func()) {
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

// connect returns the endpoint's URL, and an administrator's client for it.
func connect(t lab.T, clients *lab.Cluster) (server string, client *http.Client) {
	server, credentials := readKubeconfig(t, clients)
	return server, &http.Client{Timeout: callTimeout, Transport: &http.Transport{TLSClientConfig: credentials}}
}

func readKubeconfig(t lab.T, clients *lab.Cluster) (server string, credentials *tls.Config) {
	var config struct {
		Server                      string
		Authority, Certificate, Key []byte
	}
	const template = `{{$c := (index .clusters 0).cluster}}{{$u := (index .users 0).user}}{"server": "{{$c.server}}", ` +
		`"authority": "{{index $c "certificate-authority-data"}}", ` +
		`"certificate": "{{index $u "client-certificate-data"}}", "key": "{{index $u "client-key-data"}}"}`
	require.NoError(t, json.Unmarshal([]byte(clients.MustKubectl(t, "config", "view", "--raw", "-o", "go-template="+template)), &config))
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(config.Authority))
	certificate, err := tls.X509KeyPair(config.Certificate, config.Key)
	require.NoError(t, err)
	return config.Server, &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}}
}
