// Package discovery stands in for Talos's discovery service, through which the nodes of a cluster learn each other's
// addresses. It has the real one's name and port, so a node needs a way out to use it. Its protocol is its own: JSON
// over plain HTTP. Records never expire.
package discovery

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"
)

// Where a default config looks for the service.
const (
	Host = "discovery.talos.dev"
	Port = 443
)

// longestWait bounds a call, so that a client notices a connection that has died.
const longestWait = time.Minute

// Announcement is a node's record, and how much it knows of the others.
type Announcement struct {
	ClusterID, NodeID string
	Record            json.RawMessage
	// Seen is the Version of the last Roster that the node got.
	Seen int
}

// Roster holds a cluster's records by node.
type Roster struct {
	Version int
	Records map[string]json.RawMessage
}

type service struct {
	mu      sync.Mutex
	rosters map[string]Roster
	changed chan struct{}
}

// Serve answers on a listener until it is closed through the result.
func Serve(listener net.Listener) io.Closer {
	server := &http.Server{Handler: &service{rosters: map[string]Roster{}, changed: make(chan struct{})}}
	go server.Serve(listener) //nolint:errcheck // It ends when closed.
	return server
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var news Announcement
	if err := json.NewDecoder(r.Body).Decode(&news); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), longestWait)
	defer cancel()
	s.store(news)
	roster, changed := s.read(news.ClusterID)
	for roster.Version == news.Seen && ctx.Err() == nil {
		select {
		case <-changed:
		case <-ctx.Done():
		}
		roster, changed = s.read(news.ClusterID)
	}
	_ = json.NewEncoder(w).Encode(roster) // The client asks again.
}

func (s *service) store(news Announcement) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.rosters[news.ClusterID]
	if bytes.Equal(old.Records[news.NodeID], news.Record) {
		return
	}
	records := map[string]json.RawMessage{}
	maps.Copy(records, old.Records)
	records[news.NodeID] = news.Record
	s.rosters[news.ClusterID] = Roster{Version: old.Version + 1, Records: records}
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *service) read(clusterID string) (Roster, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rosters[clusterID], s.changed
}

var client = &http.Client{
	Transport: &http.Transport{DialContext: (&net.Dialer{Timeout: 4 * time.Second}).DialContext},
	Timeout:   longestWait + 10*time.Second,
}

// Exchange publishes a record at host:port. It returns the roster once that is newer than the one seen, or after a minute.
func Exchange(ctx context.Context, address string, news Announcement) (roster Roster, err error) {
	body, err := json.Marshal(news)
	if err != nil {
		return roster, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address, bytes.NewReader(body))
	if err != nil {
		return roster, err
	}
	response, err := client.Do(request)
	if err != nil {
		return roster, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return roster, fmt.Errorf("the discovery service answered %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&roster)
	return roster, err
}
