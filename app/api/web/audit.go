package web

import (
	"math"
	"slices"
	"strconv"

	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
)

type auditView struct {
	Entries []audit.Entry
	Agents  roster
	// Actions are those that the log holds for the chosen agents.
	Actions []string
	paging
}

func (s *Server) auditPage(v *visit) error {
	before, err := strconv.ParseInt(v.Query("before"), 10, 64)
	if err != nil {
		before = math.MaxInt64
	}
	view, err := store.Get(v.ctx(), s.DB, func(tx *store.Tx) (view auditView, err error) {
		if view.Agents, err = identity.Connections(tx, v.Wallet.ID); err != nil {
			return view, err
		}
		view.Agents = append(roster{{ID: v.Wallet.ID, Name: "You"}}, view.Agents...)
		var chosen []string
		for _, agent := range view.Agents {
			if only := v.Query("agent"); only != "" && only != agent.ID {
				continue
			}
			actions, err := audit.Actions(tx, agent.ID)
			if err != nil {
				return view, err
			}
			chosen, view.Actions = append(chosen, agent.ID), append(view.Actions, actions...)
		}
		slices.Sort(view.Actions)
		view.Actions = slices.Compact(view.Actions)
		view.Entries, err = audit.Page(tx, chosen, v.Query("tool"), before, pageSize+1)
		return view, err
	})
	if err != nil {
		return err
	}
	view.Entries, view.paging = paginate(v, view.Entries, func(e audit.Entry) string { return strconv.FormatInt(e.ID, 10) })
	return v.render("audit", view)
}
