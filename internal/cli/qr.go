package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/web/api"
	"pith/internal/web/qr"
)

type qrCommand struct {
	Link string `arg:"" help:"A key, an alias, a short URL, or id:ID."`
	domainFlag
	Output string `short:"o" placeholder:"FILE" help:"Write a .png or .svg file, instead of drawing in the terminal."`
	Format string `placeholder:"FORMAT" help:"png or svg; without --output, or with -, the image goes to standard output."`
	Size   int    `default:"512" help:"In pixels. A PNG is rounded down, so that its squares are all of one size."`
}

func (c *qrCommand) Run(in *invocation) error {
	format := c.Format
	if format == "" && c.Output != "" {
		if format = strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Output), ".")); format != "png" && format != "svg" {
			return errors.New("--output must end in .png or .svg, or go with --format")
		}
	}
	return in.withLink(c.Link, c.Domain, func(client *client, ref linkRef) error {
		if format == "" {
			return drawQR(in, client, ref)
		}
		body, err := client.open(http.MethodGet, ref.route("/qr", url.Values{"format": {format}, "size": {fmt.Sprint(c.Size)}}), nil)
		if err != nil {
			return err
		}
		defer body.Close()
		image, err := io.ReadAll(body)
		switch {
		case err != nil:
		case c.Output != "" && c.Output != "-":
			err = os.WriteFile(c.Output, image, 0o644)
		default:
			_, err = in.stdout.Write(image)
		}
		return err
	})
}

func drawQR(in *invocation, client *client, ref linkRef) error {
	l, err := get[api.Link](client, ref.route("", nil))
	if err != nil {
		return err
	}
	if key := (link.Ref{Name: ref.key}).KeyIn(&link.Link{Key: l.Key, Aliases: l.Aliases}); key != l.Key {
		d, err := get[api.Domain](client, "/domains/"+url.PathEscape(l.Domain))
		if err != nil {
			return err
		}
		base, err := weburl.ParseBase(d.URL)
		if err != nil {
			return err
		}
		l.ShortURL = base.ShortURL(key)
	}
	drawing, err := qr.Terminal(qr.ScanURL(l.ShortURL))
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(in.stdout, drawing)
	fmt.Fprintln(in.stderr, printable(qr.ScanURL(l.ShortURL)))
	return err
}
