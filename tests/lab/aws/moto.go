package aws

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

//go:embed moto/*.py
var motoSources embed.FS

// motoServer is moto behind a front that passes on one request at a time, as moto's state has no locks. The front
// notes which services were written to, so that the fabric reads nothing while nothing changes.
type motoServer struct {
	url    string
	direct http.RoundTripper
	log    io.Writer
	// exhausted holds the instance types that are over their quota.
	exhausted sync.Map

	mu      sync.Mutex
	written map[Service]bool
}

func startMoto(t lab.T, l *lab.Lab) *motoServer {
	t.Helper()
	dir := filepath.Join(l.Dir, "aws")
	require.NoError(t, os.CopyFS(dir, motoSources))
	images, err := catalogFile()
	require.NoError(t, err)
	imagesPath, socket := filepath.Join(dir, "amis.json"), filepath.Join(dir, "socket")
	require.NoError(t, os.WriteFile(imagesPath, images, 0o600))
	log, err := os.OpenFile(l.LogPath("moto"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)

	cmd := exec.Command(l.Path(motoPython), filepath.Join(dir, "moto", "serve.py"), socket)
	cmd.Env = []string{"MOTO_AMIS_PATH=" + imagesPath, "AWS_EC2_METADATA_DISABLED=true"}
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close()
	})

	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	m := &motoServer{
		url:     "http://" + listener.Addr().String(),
		direct:  &http.Transport{DialContext: dial, DisableKeepAlives: true},
		log:     log,
		written: map[Service]bool{},
	}
	front := &http.Server{Handler: m}
	go func() { _ = front.Serve(listener) }()
	t.Cleanup(func() { _ = front.Close() })

	lab.Eventually(t, 3*time.Minute, "moto to listen", func() error {
		_, err := os.Stat(socket)
		return err
	})
	return m
}

func (m *motoServer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	form, _ := url.ParseQuery(string(body))
	if m.refusesOverQuota(w, form) {
		return
	}
	action := form.Get("Action")
	request = request.Clone(context.Background())
	request.URL.Scheme, request.URL.Host, request.Body = "http", request.Host, io.NopCloser(bytes.NewReader(body))

	m.mu.Lock()
	defer m.mu.Unlock()
	var answer []byte
	response, err := m.direct.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		answer, err = io.ReadAll(response.Body)
	}
	if err != nil {
		fmt.Fprintln(m.log, time.Now().Format(time.TimeOnly), action, err)
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	isRead := strings.HasPrefix(action, "Describe") || strings.HasPrefix(action, "Get") || strings.HasPrefix(action, "List")
	if !isRead {
		m.written[serviceOf(form.Get("Version"))] = true
	}
	if !isRead || response.StatusCode != http.StatusOK {
		fmt.Fprintln(m.log, time.Now().Format(time.TimeOnly), action, response.StatusCode)
	}
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	// In one piece, since the provider repeats a call whose answer breaks off, and most calls cannot be repeated.
	w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	w.WriteHeader(response.StatusCode)
	_, _ = w.Write(answer)
}

// whileStill calls read with the services written to since its last call. No other request is served meanwhile.
func (m *motoServer) whileStill(read func(api API, written map[Service]bool) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	written := m.written
	m.written = map[Service]bool{}
	return read(API{url: m.url, transport: m.direct}, written)
}
