package dashboard

import (
	"errors"
	"net/http"

	"pith/internal/account"
	"pith/internal/upload"
)

const (
	// uploadMemory of an upload is kept in memory, and the rest in a temporary file.
	uploadMemory = 1 << 20
	// maxUploads bounds the uploads that are on disk at once, for admins and for the others apart.
	maxUploads = 4
)

// handleUpload reads a multipart form into c.form and c.r.MultipartForm, and keeps its files until the answer is sent.
func (c *request) handleUpload(rt route) error {
	if err := c.user.Need(account.Write); err != nil {
		return err
	}
	places := c.memberUploads
	if c.user.Can(account.Administer) {
		places = c.adminUploads
	}
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
	default:
		return refusal{http.StatusServiceUnavailable, c.t("error.uploads", c.text.Number(maxUploads))}
	}
	c.r.Body = http.MaxBytesReader(c.w, c.r.Body, rt.upload)
	c.r.Body = upload.Patient(c.w, c.r)
	if err := c.r.ParseMultipartForm(uploadMemory); err != nil {
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			return err
		}
		return c.unreadable()
	}
	form := c.r.MultipartForm
	defer func() { _ = form.RemoveAll() }() // what is left is the system's to clear
	c.form, c.posted = form.Value, true
	return c.handleOnce(rt)
}
