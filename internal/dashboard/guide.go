package dashboard

import "github.com/hookline/hookline/resource"

func showGuide(v *visit) error {
	guide, err := v.service.Guide(v.ctx, v.Scope, resource.GuideQuery{EndpointID: v.Param("endpoint")})
	if err != nil {
		return err
	}
	return v.show("guide", guide)
}
