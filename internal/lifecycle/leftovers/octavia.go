package leftovers

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/cloudconf"
)

// Octavia is how to find a cluster's load balancers, with the cloud controller's own credentials.
type Octavia struct {
	Auth    cloudconf.Auth `json:"auth"`
	Regions []string       `json:"regions"`
	// ClusterID is in the name of each of them.
	ClusterID string `json:"clusterId"`
}

func (o *Octavia) list(ctx context.Context) ([]string, error) {
	s, err := signIn(ctx, o.Auth)
	if err != nil {
		return nil, err
	}
	defer s.http.CloseIdleConnections()
	var found []string
	asked := false
	for _, region := range o.Regions {
		base := s.endpoint("load-balancer", region)
		if base == "" {
			continue
		}
		asked = true
		first := strings.TrimSuffix(strings.TrimSuffix(base, "/v2.0"), "/v2") + "/v2/lbaas/loadbalancers"
		for query, more := "", true; more; {
			var page struct {
				Loadbalancers []struct{ ID, Name string }
				Links         []struct{ Rel string } `json:"loadbalancers_links"`
			}
			if _, err := s.call(ctx, http.MethodGet, first+query, nil, &page); err != nil {
				return nil, err
			}
			more = false
			for _, balancer := range page.Loadbalancers {
				if strings.HasPrefix(balancer.Name, "kube_service_"+o.ClusterID+"_") {
					found = append(found, fmt.Sprintf("%s (%s) in %s", balancer.Name, balancer.ID, region))
				}
				// The links' own URLs often name a host behind the cloud's proxy.
				query = "?marker=" + url.QueryEscape(balancer.ID)
			}
			for _, link := range page.Links {
				more = more || link.Rel == "next" && len(page.Loadbalancers) > 0
			}
		}
	}
	if !asked {
		return nil, errors.New("the cloud lists no Octavia")
	}
	return found, nil
}

type session struct {
	http    *http.Client
	token   string
	catalog []struct {
		Type      string
		Endpoints []struct{ Interface, Region, URL string }
	}
}

func signIn(ctx context.Context, auth cloudconf.Auth) (*session, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if auth.CA != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(auth.CA))
	}
	type object = map[string]any
	request := object{"identity": object{
		"methods":                []string{"application_credential"},
		"application_credential": object{"id": auth.CredentialID, "secret": auth.CredentialSecret},
	}}
	if auth.CredentialID == "" {
		user := object{"name": auth.Username, "password": auth.Password, "domain": object{"name": auth.UserDomain}}
		request = object{
			"identity": object{"methods": []string{"password"}, "password": object{"user": user}},
			"scope":    object{"project": object{"id": auth.ProjectID}},
		}
	}
	body, err := json.Marshal(object{"auth": request})
	if err != nil {
		return nil, err
	}
	s := &session{http: &http.Client{Transport: transport}}
	var reply struct{ Token struct{ Catalog any } }
	reply.Token.Catalog = &s.catalog
	header, err := s.call(ctx, http.MethodPost, strings.TrimSuffix(strings.TrimRight(auth.URL, "/"), "/v3")+"/v3/auth/tokens", body, &reply)
	s.token = header.Get("X-Subject-Token")
	return s, err
}

func (s *session) endpoint(serviceType, region string) string {
	for _, service := range s.catalog {
		for _, endpoint := range service.Endpoints {
			if service.Type == serviceType && endpoint.Interface == "public" && endpoint.Region == region {
				return strings.TrimRight(endpoint.URL, "/")
			}
		}
	}
	return ""
}

func (s *session) call(ctx context.Context, method, address string, body []byte, reply any) (http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.token != "" {
		request.Header.Set("X-Auth-Token", s.token)
	}
	response, err := s.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", method, address, response.Status)
	}
	return response.Header, json.NewDecoder(response.Body).Decode(reply)
}
