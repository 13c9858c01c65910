package cli

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"

	"pith/internal/link/qrstyle"
	"pith/internal/web/api"
	"pith/internal/web/qr/qrfile"
)

type qrStyleFlags struct {
	Color           *string `placeholder:"HEX" help:"The squares' colour, such as 1a237e."`
	Background      *string `placeholder:"HEX" help:"The background's colour, which must be much lighter."`
	Logo            string  `placeholder:"FILE" xor:"logo" help:"A PNG or JPEG file for the middle of the code."`
	NoLogo          bool    `xor:"logo" help:"Do without the domain's logo."`
	ErrorCorrection *string `placeholder:"LEVEL" help:"The lowest level: L, M, Q or H. A code with a logo always gets H."`
}

// refuseEmpty keeps a script's unset variable from printing every card without its logo.
func (f qrStyleFlags) refuseEmpty(in *invocation) error {
	if in.typed("logo") && f.Logo == "" {
		return errors.New("--logo is empty; name a file, or use --no-logo")
	}
	return nil
}

type domainQRStyleCommand struct {
	domainName
	qrStyleFlags
	Reset bool `help:"Start again from black on white, with no logo."`
}

func (c *domainQRStyleCommand) Run(in *invocation) error {
	if err := c.refuseEmpty(in); err != nil {
		return err
	}
	route := c.path() + "/qr-style"
	if c.qrStyleFlags == (qrStyleFlags{}) && !c.Reset {
		return fetch(in, route, describeQRStyle)
	}
	field := func(flag *string) api.Optional[string] {
		if c.Reset {
			return api.Set(flag)
		}
		return given(flag)
	}
	var logo *string
	if c.NoLogo {
		logo = new("")
	} else if c.Logo != "" {
		file, err := readFlagFile("logo", c.Logo, qrstyle.MaxLogoBytes)
		if err != nil {
			return err
		}
		logo = new(base64.StdEncoding.EncodeToString(file))
	}
	changes := api.QRStyleChanges{Color: field(c.Color), Background: field(c.Background), ErrorCorrection: field(c.ErrorCorrection), Logo: field(logo)}
	return call(in, existing, http.MethodPatch, route, changes, describeQRStyle)
}

func describeQRStyle(s api.QRStyle) string {
	if s.HasLogo {
		return fmt.Sprintf("%s on %s, with a logo and error correction H", s.Color, s.Background)
	}
	return fmt.Sprintf("%s on %s, with no logo and error correction %s", s.Color, s.Background, s.ErrorCorrection)
}

// readFlagFile reads the file that a flag names.
func readFlagFile(flag, path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, most+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("--%s: %w", flag, err)
	case len(content) == 0:
		return nil, fmt.Errorf("--%s: %s is empty", flag, path)
	case int64(len(content)) > most:
		return nil, fmt.Errorf("--%s: %s is larger than the limit of %d MiB", flag, path, most>>20)
	}
	return content, nil
}

// openQR asks for QR codes, and sends along the logo and the font at those paths that are not empty.
func openQR(c *client, route, logo, font string) (io.ReadCloser, error) {
	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	attach := func(name, path string, most int64) error {
		if path == "" {
			return nil
		}
		content, err := readFlagFile(name, path, most)
		if err != nil {
			return err
		}
		part, err := parts.CreateFormFile(name, name)
		if err == nil {
			_, err = part.Write(content)
		}
		return err
	}
	if err := errors.Join(attach("logo", logo, qrstyle.MaxLogoBytes), attach("font", font, qrfile.MaxFontBytes), parts.Close()); err != nil {
		return nil, err
	}
	if logo+font == "" {
		answer, err := c.open(http.MethodGet, route, nil)
		return answer, namingFontFlag(err)
	}
	answer, err := c.doAs(http.MethodPost, route, parts.FormDataContentType(), &form)
	if err != nil {
		return nil, namingFontFlag(err)
	}
	return answer.Body, nil
}

// namingFontFlag tells a user who is asked for a font how to give one.
func namingFontFlag(err error) error {
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Field == "font" {
		problem.Detail = "--" + problem.Detail
	}
	return err
}
