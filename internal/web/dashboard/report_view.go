package dashboard

import (
	"slices"

	"pith/internal/analytics/reports"
)

// view says what a report is about, and who reads it. The caller has checked the reader's rights.
type view struct {
	Scope reports.Scope
	// Base is the report's page, such as "/overview". Every link within the report leads there.
	Base string
	// Public is for a reader with no account. It hides destinations, raw visits and all that needs a sign-in.
	Public bool
	// narrowing has the parameters that chose the Scope, which show as chips. The report's links keep those,
	// and the ones in kept.
	narrowing, kept []parameter
}

// report is the data of the template "report". One of Summary, List and Visits is set.
type report struct {
	view
	Address address
	Picker  picker
	Days    string
	Chips   []chip
	// Dimensions are those that the filter menu offers, and Choices its conditions on links, if it has any.
	Dimensions []option
	Choices    *choices
	Notices    []string

	Summary *summary
	List    *wholeList
	Visits  *visitList

	query reports.Query
	// running is set if the period reaches the present.
	running bool
	// problem is the first error in the range or the filters. The report goes on without that part.
	problem error
}

// showView answers every request to a view's page: for the report, a whole list or the visits, for their
// files, and for live clicks. page returns the data of the template name, which holds the template "report".
// The route must be marked as having downloads.
func (c *request) showView(v view, name string, page func(*report) (any, error)) error {
	r, err := c.newReport(v, "view", "list", "q", "chart")
	if err != nil || c.leaveFilterMenu(r) {
		return err
	}
	part := c.form.Get("view")
	if r.problem != nil && (part == "live" || c.wantsFile()) {
		return r.problem
	}
	switch {
	case part == "":
		r.Summary, err = c.summary(r)
	case part == "list" && c.wantsFile():
		return c.download(c.listFile(r))
	case part == "list":
		r.List, err = c.wholeList(r)
	case part == "visits" && !v.Public && c.wantsFile():
		return c.download(c.visitsFile(r))
	case part == "visits" && !v.Public:
		r.Visits, err = c.pageOfVisits(r)
	case part == "live" && !v.Public:
		return c.pollVisits(r)
	default:
		return c.noRoute()
	}
	if err != nil {
		return err
	}
	data, err := page(r)
	if err != nil {
		return err
	}
	return c.showReport(r, name, data)
}

// newReport reads the period and the filters. Its address also keeps the form's parameters of these names.
func (c *request) newReport(v view, names ...string) (*report, error) {
	r := &report{view: v, Address: c.addressOf(v.Base, names...)}
	for _, p := range slices.Concat(v.narrowing, v.kept) {
		r.Address = r.Address.add(p.Name, p.Value)
	}
	now := c.now()
	period, name, problem := c.period(v.Scope)
	r.running = period.To.After(now)
	if r.problem = problem; problem == nil {
		for _, name := range periodParameters() {
			r.Address = r.Address.add(name, c.form.Get(name))
		}
	}
	r.query = reports.Query{Scope: v.Scope, Period: period, Previous: c.monthsBefore(period, name), Interval: intervalFor(period, name)}
	err := c.readFilter(r)
	r.Picker, r.Days, r.Chips = c.pickerFor(r, name), c.days(period), c.chips(r)
	if problem != nil {
		r.Picker.From, r.Picker.To = c.form.Get("from"), c.form.Get("to")
	}
	return r, err
}

// leaveFilterMenu redirects what the filter menu has sent to the report's own address, and reports whether
// the request came from that menu.
func (c *request) leaveFilterMenu(r *report) bool {
	if !c.form.Has("by") {
		return false
	}
	c.seeOther(c.withTypedFilter(r.Address).String())
	return true
}

// showReport renders a page that has a report.
func (c *request) showReport(r *report, name string, page any) error {
	if r.problem != nil {
		return c.reject(r.problem, name, page)
	}
	return c.render(name, page)
}

// noteLeftOut says how many clicks the filters could not be applied to, if any.
func (c *request) noteLeftOut(r *report, clicks int64) {
	if clicks > 0 {
		r.Notices = append(r.Notices, c.n("filter.left_out", clicks))
	}
}

// Narrowed returns the value of a condition on links, for the filter menu.
func (r *report) Narrowed(name string) string {
	i := slices.IndexFunc(r.narrowing, func(p parameter) bool { return p.Name == name })
	if i < 0 {
		return ""
	}
	return r.narrowing[i].Value
}

func (c *request) wantsFile() bool { return c.form.Get("format") == "csv" }
