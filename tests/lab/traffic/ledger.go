package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

const writeEvery = 250 * time.Millisecond

// Ledger creates numbered ConfigMaps through the endpoint, and remembers those that were acknowledged.
type Ledger struct {
	// Stop ends the writing before the test does.
	Stop func()

	client *http.Client
	url    string

	mu           sync.Mutex
	acknowledged []string
}

// StartLedger writes until the test ends.
func StartLedger(t lab.T, clients *lab.Cluster) *Ledger {
	server, client := connect(t, clients)
	l, number := &Ledger{client: client, url: server + "/api/v1/namespaces/default/configmaps"}, 0
	started := time.Now().Unix() // A cluster may have had another ledger.
	l.Stop = Repeat(t, writeEvery, func(ctx context.Context) {
		number++
		l.write(ctx, fmt.Sprintf("write-%d-%d", started, number))
	})
	return l
}

func (l *Ledger) write(ctx context.Context, name string) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.url, strings.NewReader(fmt.Sprintf(`{"metadata":{"name":%q}}`, name)))
	if err != nil {
		return
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := l.client.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if json.NewDecoder(response.Body).Decode(&struct{}{}) == nil && response.StatusCode == http.StatusCreated {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.acknowledged = append(l.acknowledged, name)
	}
}

func (l *Ledger) written() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.acknowledged)
}

// RequireProgress waits for a write that is acknowledged from now on.
func (l *Ledger) RequireProgress(t lab.T) {
	t.Helper()
	before := len(l.written())
	require.Eventually(t, func() bool { return len(l.written()) > before }, patience, writeEvery, "the endpoint takes no writes")
}

// RequireNothingLost fails unless the cluster has every write that it acknowledged.
func (l *Ledger) RequireNothingLost(t lab.T, clients *lab.Cluster) {
	t.Helper()
	written := l.written()
	require.NotEmpty(t, written)
	var listed string
	lab.Eventually(t, patience, "the list of ConfigMaps", func() (err error) {
		listed, err = clients.Kubectl("get", "configmaps", "-o", "jsonpath={.items[*].metadata.name}")
		return err
	})
	stored := strings.Fields(listed)
	slices.Sort(stored)
	require.Empty(t, slices.DeleteFunc(written, func(name string) bool {
		_, found := slices.BinarySearch(stored, name)
		return found
	}), "acknowledged writes are lost")
	t.Logf("all %d acknowledged writes are there", len(written))
}
