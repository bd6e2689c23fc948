package openstack

import (
	"fmt"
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

	userID string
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
	p.ID, p.userID = made.Project.ID, made.User.ID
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

// RestrictedEnv returns what takes the place of Env for a new application credential of the user.
func (p *Project) RestrictedEnv(t lab.T) []string {
	t.Helper()
	var made map[string]struct{ ID, Secret string }
	const kind = "application_credential"
	require.NoError(t, p.API.Keystone().Post(t.Context(), "users/"+p.userID+"/"+kind+"s", api.Fields{kind: api.Fields{"name": "restricted"}}, &made))
	return []string{
		"OS_CLOUD=", fmt.Sprintf("OS_AUTH_URL=http://127.0.0.1:%d/v3", keystonePort), "OS_REGION_NAME=" + RegionOne,
		"OS_APPLICATION_CREDENTIAL_ID=" + made[kind].ID, "OS_APPLICATION_CREDENTIAL_SECRET=" + made[kind].Secret,
	}
}
