package api

import "context"

// Volume is a Cinder volume.
type Volume struct {
	Object
	SizeGB      int `json:"size"`
	Attachments []struct {
		ServerID string `json:"server_id"`
	} `json:"attachments"`
	// Image is what it was made from, if anything.
	Image struct {
		ID string `json:"image_id"`
	} `json:"volume_image_metadata"`
}

// Volumes lists the project's volumes, of which a cloud without Cinder has none.
func (c *Client) Volumes(ctx context.Context) ([]Volume, error) {
	if !c.Cinder.Offered() {
		return nil, nil
	}
	return list[Volume](ctx, c.Cinder, "volumes/detail", "volumes")
}

// Volume reads one volume.
func (c *Client) Volume(ctx context.Context, id string) (Volume, error) {
	return get[Volume](ctx, c.Cinder, "volumes/"+id, "volume")
}
