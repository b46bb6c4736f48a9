package web

import "strings"

const pageSize = 50

// paging is the addresses of a list's first page and of its next. Each is empty if it leads nowhere.
type paging struct{ Newest, Older string }

// paginate takes up to pageSize+1 rows, and returns those of this page. cursor says where a row stands in the list.
func paginate[Row any](v *visit, rows []Row, cursor func(Row) string) ([]Row, paging) {
	var pages paging
	if v.Query("before") != "" {
		pages.Newest = v.withQuery(v.r.URL.Path, "before", "")
	}
	if len(rows) > pageSize {
		rows, pages.Older = rows[:pageSize], v.withQuery(v.r.URL.Path, "before", cursor(rows[pageSize-1]))
	}
	return rows, pages
}

// Query returns one parameter of this page's address.
func (v *visit) Query(name string) string { return strings.TrimSpace(v.r.URL.Query().Get(name)) }

// withQuery returns path with this page's parameters, one of them changed or, if value is empty, left out.
func (v *visit) withQuery(path, name, value string) string {
	query := v.r.URL.Query()
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
