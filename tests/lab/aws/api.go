package aws

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Service is one of AWS's query APIs.
type Service struct{ signingName, version string }

// The services that the lab uses.
var (
	EC2   = Service{"ec2", "2016-11-15"}
	ELB   = Service{"elasticloadbalancing", "2012-06-01"}
	ELBv2 = Service{"elasticloadbalancing", "2015-12-01"}
	IAM   = Service{"iam", "2010-05-08"}
)

func serviceOf(version string) Service {
	for _, service := range []Service{EC2, ELB, ELBv2, IAM} {
		if service.version == version {
			return service
		}
	}
	return Service{}
}

// API is a client of the query APIs. The AWS SDK would add minutes to the tests' first build for a dozen calls.
type API struct {
	url       string
	transport http.RoundTripper
}

// Call runs an action with parameters of the form "Name=value", and decodes the answer's XML into reply.
func (a API) Call(service Service, action string, reply any, parameters ...string) error {
	form := url.Values{"Action": {action}, "Version": {service.version}}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		form.Set(name, value)
	}
	request, err := http.NewRequest(http.MethodPost, a.url, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// moto takes the region and the service from the signature's scope, and checks no signature.
	request.Header.Set("Authorization", fmt.Sprintf(
		"AWS4-HMAC-SHA256 Credential=lab/20260101/%s/%s/aws4_request, SignedHeaders=host, Signature=0",
		Region, service.signingName))
	response, err := a.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", action, response.Status, body)
	}
	if err := xml.Unmarshal(body, reply); err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	return nil
}

// Element is any part of an answer.
type Element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []Element `xml:",any"`
}

// All returns the outermost elements of a name, at any depth.
func (e Element) All(name string) []Element {
	var found []Element
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		} else {
			found = append(found, child.All(name)...)
		}
	}
	return found
}

// First returns the element of a name that is nearest the top, or an empty one.
func (e Element) First(name string) Element {
	for level := e.Children; len(level) > 0; {
		var next []Element
		for _, element := range level {
			if element.XMLName.Local == name {
				return element
			}
			next = append(next, element.Children...)
		}
		level = next
	}
	return Element{}
}

// Pairs reads a list of tags or attributes.
func (e Element) Pairs() map[string]string {
	pairs := map[string]string{}
	for _, pair := range e.Children {
		pairs[pair.First("key").Text+pair.First("Key").Text] = pair.First("value").Text + pair.First("Value").Text
	}
	return pairs
}
