package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// imageBytes is more than any of the lab's images has.
const imageBytes = 1 << 16

// server is a Nova server.
type server struct {
	// machine is nil if the image is not Talos, as with an amphora.
	machine  *fabric.Machine
	imageID  string
	on       bool
	external []netip.Addr
}

func (w *wiring) syncServers(ctx context.Context, inv *inventory) error {
	err := prune(w.servers, inv.servers, (*server).erase)
	for _, described := range inv.servers {
		s := w.servers[described.ID]
		if s != nil && s.imageID != described.Image.ID { // Nova has rebuilt it.
			err = errors.Join(err, s.erase())
			delete(w.servers, described.ID)
		}
		if w.servers[described.ID] == nil && described.Status == "ACTIVE" {
			err = errors.Join(err, w.build(ctx, inv, described))
		}
		if s := w.servers[described.ID]; s != nil && s.machine != nil {
			err = errors.Join(err, s.follow(described.Status == "ACTIVE", inv.metadataAddresses(described)))
		}
	}
	return err
}

func (w *wiring) build(ctx context.Context, inv *inventory, described api.Server) error {
	nics, findsMetadata := w.serverCards(inv, described)
	if len(nics) == 0 {
		return nil
	}
	disk, err := w.bootDisk(ctx, described)
	if err != nil {
		return fmt.Errorf("the image of %s: %w", described.Name, err)
	}
	s := &server{imageID: described.Image.ID}
	w.servers[described.ID] = s
	image, err := machine.ParseQCOW2(disk)
	if err != nil {
		image, err = machine.ParseDiskImage(disk)
	}
	if err != nil {
		w.log.Printf("server %s does not boot Talos: %v", described.Name, err)
		return nil
	}
	spec := machine.Spec{Platform: machine.OpenStack, Image: image, Faults: w.outside.faults[described.Name], BootDelay: w.outside.delays.Boot}
	delete(w.outside.faults, described.Name)
	if findsMetadata {
		spec.UserData, spec.Hostname = described.UserData, described.Name+".novalocal"
	} else {
		w.log.Printf("server %s has neither a config drive nor DHCP, so it learns no address and no user data", described.Name)
	}
	for _, nic := range nics {
		w.log.Printf("server %s boots Talos %s with %s at %v, routes %v", described.Name, image.Version, nic.Name, nic.Addresses, nic.Routes)
	}
	s.machine = w.lab.NewMachine(described.Name+"-"+described.ID[:8], spec, nics...)
	return nil
}

// bootDisk returns the image of a server, or else that of its boot volume.
func (w *wiring) bootDisk(ctx context.Context, described api.Server) ([]byte, error) {
	imageID := described.Image.ID
	for _, attached := range described.Volumes {
		volume, err := w.admin.Volume(ctx, attached.ID)
		if err != nil {
			return nil, err
		}
		imageID = cmp.Or(imageID, volume.Image.ID)
	}
	return w.admin.ImageData(ctx, imageID, imageBytes)
}

// metadataAddresses returns the floating IPs that Talos can learn of: none, if it boots from a config drive.
func (inv *inventory) metadataAddresses(described api.Server) []netip.Addr {
	var addresses []netip.Addr
	for _, floating := range inv.floatingIPs {
		if port, _ := byID(inv.ports, floating.PortID); port.DeviceID == described.ID && described.ConfigDrive == "" {
			addresses = append(addresses, floating.Address)
		}
	}
	return addresses
}

func (s *server) follow(on bool, external []netip.Addr) error {
	if !slices.Equal(external, s.external) {
		s.external = external
		if err := s.machine.Update(func(spec *machine.Spec) { spec.ExternalAddresses = external }); err != nil {
			return err
		}
	}
	if on == s.on {
		return nil
	}
	if s.on = on; on {
		return s.machine.Start()
	}
	return s.machine.PowerOff()
}

func (s *server) erase() error {
	if s.machine == nil {
		return nil
	}
	return s.machine.Wipe()
}
