// Package aws builds clusters and endpoints on Amazon Web Services.
//
// Every node gets a network interface of its own ahead of its instance, so its address is known before its config is
// rendered and outlives the instance. The endpoint is an internal and an internet-facing load balancer.
package aws
