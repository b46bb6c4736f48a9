package web

import "purser/app/api/oauth"

func (s *Server) connectPage(v *visit) error {
	return v.render("connect", s.Site.URL(oauth.ResourcePath))
}
