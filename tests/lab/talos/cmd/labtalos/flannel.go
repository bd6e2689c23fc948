package main

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// bridgeConfig is the input of the bridge plugin.
type bridgeConfig struct {
	CNIVersion       string `json:"cniVersion"`
	Name             string `json:"name"`
	Type             string `json:"type"`
	MTU              int    `json:"mtu"`
	HairpinMode      bool   `json:"hairpinMode"`
	IsDefaultGateway bool   `json:"isDefaultGateway"`
	IPAM             struct {
		Type   string           `json:"type"`
		Ranges [][]addressRange `json:"ranges"`
	} `json:"ipam"`
}

type addressRange struct {
	Subnet netip.Prefix `json:"subnet"`
}

// flannel stands in for Flannel's CNI plugin: it hands flanneld's leases to the bridge plugin.
func flannel([]string) error {
	var config bridgeConfig
	if err := json.NewDecoder(os.Stdin).Decode(&config); err != nil {
		return err
	}
	config.Type, config.HairpinMode, config.IsDefaultGateway, config.IPAM.Type = "bridge", true, true, "host-local"
	if os.Getenv("CNI_COMMAND") != "VERSION" {
		if err := config.readLeases(); err != nil {
			return err
		}
	}
	input, err := json.Marshal(config)
	if err != nil {
		return err
	}
	bridge := exec.Command("/opt/cni/bin/bridge")
	bridge.Stdin, bridge.Stdout, bridge.Stderr = bytes.NewReader(input), os.Stdout, os.Stderr
	return bridge.Run()
}

func (c *bridgeConfig) readLeases() error {
	settings, err := os.ReadFile("/run/flannel/subnet.env")
	if err != nil {
		return err
	}
	for setting := range strings.FieldsSeq(string(settings)) {
		switch key, value, _ := strings.Cut(setting, "="); key {
		case "FLANNEL_MTU":
			c.MTU, err = strconv.Atoi(value)
		case "FLANNEL_SUBNET", "FLANNEL_IPV6_SUBNET":
			var lease netip.Prefix
			lease, err = netip.ParsePrefix(value)
			c.IPAM.Ranges = append(c.IPAM.Ranges, []addressRange{{lease.Masked()}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
