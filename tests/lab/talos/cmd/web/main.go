// Command web is the application that tests run in pods. On port 8080, / answers with the pod's name, and /relay with
// what its Service answers.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

const callPause = 200 * time.Millisecond

func main() {
	service := flag.String("service", "", "the `URL` of the pod's Service")
	witness := flag.String("witness", "", "call the Service all the time, and send each outcome to this UDP `address`")
	fetch := flag.String("fetch", "", "only call this `URL`, and say how much it answered")
	flag.Parse()
	if *fetch != "" {
		answer, err := call(*fetch)
		fmt.Printf("%d bytes; error: %v\n", len(answer), err)
		return
	}
	pod, err := os.Hostname()
	if err != nil {
		log.Fatal(err)
	}
	if *witness != "" {
		go keepCalling(pod, *service, *witness)
	}
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, pod) })
	http.HandleFunc("/relay", func(w http.ResponseWriter, _ *http.Request) {
		answer, err := call(*service)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintf(w, "%s called %s, and %s answered\n", pod, *service, answer)
	})
	log.Fatal(http.ListenAndServe(":8080", nil))
}

// call looks the Service up and connects anew, so that every call tries cluster DNS and kube-proxy. Calls that shared
// a resolver would also share a lookup, and all fail for the 5 s that it waits for one lost datagram.
func call(url string) (string, error) {
	dialer := &net.Dialer{Resolver: &net.Resolver{}}
	client := &http.Client{Timeout: 700 * time.Millisecond, Transport: &http.Transport{DisableKeepAlives: true, DialContext: dialer.DialContext}}
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

// keepCalling reports each call as the pod's name, followed by a space and the error if there was one.
func keepCalling(pod, service, witness string) {
	reports, err := net.Dial("udp", witness)
	if err != nil {
		log.Fatal(err)
	}
	for range time.Tick(callPause) {
		go func() {
			if _, err := call(service); err != nil {
				fmt.Fprint(reports, pod, " ", err)
			} else {
				fmt.Fprint(reports, pod)
			}
		}()
	}
}
