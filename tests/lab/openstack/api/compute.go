package api

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
)

// Server is a Nova server.
type Server struct {
	Object
	Status string `json:"status"`
	// Task is what Nova is doing to the server, if anything.
	Task string `json:"OS-EXT-STS:task_state"`
	// Host is a hash that is the same for servers on the same hypervisor.
	Host        string    `json:"hostId"`
	Image       BootImage `json:"image"`
	Volumes     []Ref     `json:"os-extended-volumes:volumes_attached"`
	Flavor      Ref       `json:"flavor"`
	ConfigDrive string    `json:"config_drive"`
	MACs        MACs      `json:"addresses"`
	// UserData is shown only to an administrator.
	UserData []byte `json:"OS-EXT-SRV-ATTR:user_data"`
}

// MACs are those of a server's cards, in the order in which its networks were listed.
type MACs []string

// UnmarshalJSON reads Nova's addresses by network, whose keys are in that order.
func (m *MACs) UnmarshalJSON(data []byte) error {
	var networks map[string][]struct {
		MAC string `json:"OS-EXT-IPS-MAC:mac_addr"`
	}
	if err := json.Unmarshal(data, &networks); err != nil {
		return err
	}
	var macs MACs
	for _, addresses := range networks {
		for _, address := range addresses {
			macs = append(macs, address.MAC)
		}
	}
	slices.SortFunc(macs, func(a, b string) int { return bytes.Index(data, []byte(a)) - bytes.Index(data, []byte(b)) })
	*m = slices.Compact(macs)
	return nil
}

// BootImage is zero for a server that boots from a volume.
type BootImage Ref

// UnmarshalJSON also reads the empty text that Nova gives for such a server.
func (i *BootImage) UnmarshalJSON(data []byte) error {
	if string(data) == `""` {
		return nil
	}
	return json.Unmarshal(data, (*Ref)(i))
}

// Ref names another resource.
type Ref struct {
	ID string `json:"id"`
}

// Servers lists the project's servers.
func (c *Client) Servers(ctx context.Context) ([]Server, error) {
	return list[Server](ctx, c.Nova, "servers/detail", "servers")
}

// ServersOfAllProjects is for administrators.
func (c *Client) ServersOfAllProjects(ctx context.Context) ([]Server, error) {
	return list[Server](ctx, c.Nova, "servers/detail?all_tenants=true", "servers")
}

// ServerGroups lists the project's server groups.
func (c *Client) ServerGroups(ctx context.Context) ([]Object, error) {
	return list[Object](ctx, c.Nova, "os-server-groups", "server_groups")
}

// Images lists the images that the user can see.
func (c *Client) Images(ctx context.Context) ([]Object, error) {
	return list[Object](ctx, c.Glance, "images?limit=1000", "images")
}

// Flavors lists the flavors that the user can see.
func (c *Client) Flavors(ctx context.Context) ([]Object, error) {
	return list[Object](ctx, c.Nova, "flavors", "flavors")
}

// Server reads one server.
func (c *Client) Server(ctx context.Context, id string) (Server, error) {
	return get[Server](ctx, c.Nova, "servers/"+id, "server")
}
