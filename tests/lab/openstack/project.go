package openstack

import (
	"os"
	"path/filepath"

	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// Project is a tenant of its own, whose quota and contents no other test shares.
type Project struct {
	ID string
	// API is a session of the user that Env names, and Admin one of the cloud's operator.
	API, Admin *api.Client
	// Env points an OpenStack client at the project, as an ordinary user.
	Env []string
}

// NewProject adds a project, and a user of the same name with the roles of the usual one.
func (c *Cloud) NewProject(t lab.T, name string) *Project {
	t.Helper()
	p := &Project{Admin: c.login(t, admin, RegionOne)}
	keystone := p.Admin.Keystone()
	var made struct{ Project, User api.Ref }
	require.NoError(t, keystone.Post(t.Context(), "projects", api.Fields{"project": api.Fields{"name": name, "domain_id": "default"}}, &made))
	require.NoError(t, keystone.Post(t.Context(), "users",
		api.Fields{"user": api.Fields{"name": name, "password": "oslab", "domain_id": "default"}}, &made))
	p.ID = made.Project.ID
	roles, err := p.Admin.Roles(t.Context())
	require.NoError(t, err)
	for _, role := range roles {
		if role.Name == "member" || role.Name == "load-balancer_member" {
			require.NoError(t, keystone.Put(t.Context(), "projects/"+p.ID+"/users/"+made.User.ID+"/roles/"+role.ID, api.Fields{}))
		}
	}

	file := filepath.Join(filepath.Dir(c.cloudsFile), name+"-clouds.yaml")
	require.NoError(t, os.WriteFile(file, []byte("clouds:\n"+account(name)), 0o600))
	p.Env = []string{"OS_CLOUD=" + name, "OS_CLIENT_CONFIG_FILE=" + file}
	p.API, err = api.Login(t.Context(), clouds.WithLocations(file), clouds.WithCloudName(name))
	require.NoError(t, err)
	return p
}
