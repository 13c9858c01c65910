package dashboard

import (
	"strings"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// shownHosts is the most hosts that the page shows from one list. A search finds the others.
const shownHosts = 200

type hostList struct {
	Name   string
	Hosts  []string
	Total  int
	Hidden int
}

type hostsView struct {
	Lists  []hostList
	Search string
	Long   bool
}

func (c *request) hostsPage(refused error) error {
	v := hostsView{Search: c.r.URL.Query().Get("q")}
	for _, name := range []link.HostList{link.BlockList, link.AllowList} {
		hosts, err := c.Links.Hosts(c.ctx, c.user.Actor, name)
		if err != nil {
			return err
		}
		list := hostList{Name: string(name), Total: len(hosts)}
		for _, host := range hosts {
			switch {
			case !strings.Contains(host, strings.ToLower(v.Search)):
			case len(list.Hosts) == shownHosts:
				list.Hidden++
			default:
				list.Hosts = append(list.Hosts, host)
			}
		}
		v.Lists, v.Long = append(v.Lists, list), v.Long || list.Total > shownHosts
	}
	return c.showForm("settings-hosts", v, refused)
}

func (c *request) editHosts() error {
	add := strings.Fields(strings.ReplaceAll(c.form.Get("add"), ",", " "))
	list, remove := c.r.PathValue("list"), c.form["remove"]
	_, n, err := c.Links.StoppedByHosts(c.ctx, c.user.Actor, link.HostList(list), add, remove)
	if err == nil && n > 0 && !c.confirmed(n) {
		button := c.t("settings.hosts.button." + list)
		if len(add) == 0 {
			button = c.t("settings.remove")
		}
		return c.ask(question{
			Title: c.n("settings.hosts.stop_title", n), Text: c.t("settings.hosts.stop." + list), Button: button, Confirm: list, Count: n, Back: "/settings/hosts",
		})
	}
	if err == nil {
		_, err = c.Links.EditHosts(c.ctx, c.user.Actor, link.HostList(list), add, remove)
	}
	if fault.Is(err, fault.Invalid) {
		return c.hostsPage(err)
	} else if err != nil {
		return err
	}
	return c.done("/settings/hosts", c.t("settings.saved"))
}
