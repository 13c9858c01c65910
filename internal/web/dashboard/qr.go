package dashboard

import (
	"encoding/base64"
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/link/qrstyle"
	"pith/internal/transfer/export"
	"pith/internal/web/qr/qrfile"
	"pith/internal/web/stream"
)

// qrSize is the side of a downloaded image, in pixels, unless the form says otherwise.
const qrSize = 1024

func qrRoutes() []route {
	return []route{
		{method: http.MethodGet, pattern: "/links/{id}/qr", handle: (*request).linkQR, file: true},
		{method: http.MethodGet, pattern: "/qr", handle: func(c *request) error { return c.showQR(nil) }},
		{method: http.MethodPost, pattern: "/qr", handle: (*request).downloadQR, upload: qrfile.MaxFontBytes + uploadMemory, readOnly: true, long: true},
		{method: http.MethodPost, pattern: "/qr/preview", handle: (*request).previewQR, readOnly: true},
		{method: http.MethodPost, pattern: "/qr/logo", handle: (*request).takeLogo, upload: qrstyle.MaxLogoBytes + uploadMemory, readOnly: true},
		{method: http.MethodPost, pattern: "/qr/style", handle: (*request).saveQRStyle},
	}
}

type qrPage struct {
	Filter []parameter
	List   string
	// Host is the domain whose Style the controls start from.
	Host     string
	Style    qrstyle.Style
	Defaults qrfile.Options
	Levels   []option
	Captions []option
	Preview  qrPreview
}

type qrPreview struct {
	qrfile.Preview
	Image template.URL
	Pages int
	// Problem and FontNote are sentences. The page's own way to show a fault would take the focus from the control in use.
	Problem, FontNote string
}

// CodesPage is the address of the page of QR codes, for this link alone.
func (l shownLink) CodesPage() string {
	return withQuery("/qr", "key", l.Key, "domain", weburl.HostOf(l.ShortURL))
}

func (c *request) printer() qrfile.Printer { return qrfile.Printer{Links: c.Links, Base: c.Base} }

// allowInlineImages lets the answer hold a preview or a logo as a data: URL.
func (c *request) allowInlineImages() {
	c.w.Header().Set("Content-Security-Policy", strings.Replace(policy, "img-src", "img-src data:", 1))
}

func (c *request) linkQR() error {
	page, err := c.openLink("", account.Read)
	if err != nil {
		return err
	}
	o := qrfile.Defaults(qrfile.PNG)
	if o.Size = qrSize; c.form.Get("format") == qrfile.SVG {
		o.Format = qrfile.SVG
	}
	file, err := c.printer().One(c.ctx, c.user.Actor, page.ID.Ref(), o)
	if err != nil {
		return err
	}
	c.allowInlineImages()
	return stream.Download(c.w, c.r, c.Log, file)
}

// showQR sends the page, with the fault of the form that was sent if there is one.
func (c *request) showQR(problem error) error {
	domain, err := c.printer().DomainOf(c.ctx, c.user.Actor, c.filter(), c.form.Get("sort"))
	if err != nil {
		return err
	}
	page := qrPage{
		Filter: c.listParameters(), List: c.listPage(), Host: c.Links.HostOf(domain), Defaults: qrfile.Defaults(qrfile.PDF),
		Levels: c.labelled("codes.level.", qrstyle.Levels()...), Captions: c.labelled("codes.caption.", qrfile.Captions()...),
	}
	page.Defaults.Size = qrSize
	if page.Style, err = c.Links.StoredQRStyle(c.ctx, domain); err != nil {
		return err
	}
	if page.Preview, err = c.qrPreview(); err != nil {
		return err
	}
	if c.allowInlineImages(); problem != nil {
		return c.reject(problem, "qr", page)
	}
	return c.render("qr", page)
}

func (c *request) previewQR() error {
	preview, err := c.qrPreview()
	if err != nil {
		return err
	}
	return c.render("qr-preview", preview)
}

func (c *request) qrPreview() (v qrPreview, err error) {
	o, err := c.qrOptions()
	if err == nil {
		v.Preview, err = c.printer().Preview(c.ctx, c.user.Actor, c.filter(), c.form.Get("sort"), o)
	}
	if fault.Is(err, fault.Invalid) {
		return qrPreview{Problem: c.say(err)}, nil
	}
	v.Image = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(v.SVG))
	if v.PerPage > 0 {
		v.Pages = (v.Codes + v.PerPage - 1) / v.PerPage
	}
	if v.NeedsFont != nil {
		v.FontNote = c.say(v.NeedsFont)
	}
	return v, err
}

// qrOptions reads the form. Before one has been sent, they are the defaults.
func (c *request) qrOptions() (o qrfile.Options, err error) {
	if o = qrfile.Defaults(qrfile.PDF); !c.posted {
		return o, nil
	}
	// A number that cannot be read is 0, which is refused with its range.
	if format := c.form.Get("format"); format == qrfile.PDF {
		o.Width, _ = strconv.Atoi(c.form.Get("width"))
		o.Paper, o.Caption = c.form.Get("paper"), c.form.Get("caption")
	} else {
		o.Size, _ = strconv.Atoi(c.form.Get("size"))
		o.Format, o.Image = qrfile.ZIP, format
	}
	o.Style, err = c.qrStyleChanges()
	return o, err
}

func (c *request) downloadQR() error {
	err := c.download(c.qrFile())
	if fault.Is(err, fault.Invalid) {
		return c.showQR(err)
	}
	return err
}

// qrFile returns the file that the form asks for. The image of one link comes without a zip.
func (c *request) qrFile() (export.File, error) {
	o, err := c.qrOptions()
	if err != nil {
		return export.File{}, err
	}
	if c.upload != nil {
		o.Font = c.upload
	}
	links, next, err := c.Links.List(c.ctx, c.user.Actor, c.filter(), "", "", 1)
	if err != nil || len(links) != 1 || next != "" || links[0].Deleted() {
		return c.printer().Many(c.ctx, c.actorNow, c.filter(), c.form.Get("sort"), o)
	}
	if o.Format == qrfile.ZIP {
		o.Format = o.Image
	}
	return c.printer().One(c.ctx, c.user.Actor, links[0].ID.Ref(), o)
}
