package dashboard

import "strings"

func (c *request) renameTag() error {
	name := strings.TrimSpace(c.form.Get("name"))
	result, refused := c.Links.RenameTag(c.ctx, c.user.Actor, c.formTag(), name)
	if refused == nil {
		return c.doneInBulk(tagAddress(name), c.n("tag.renamed", result.Changed), result)
	}
	if !c.onTagPage() {
		return refused
	}
	page, err := c.newLinksPage()
	if err == nil {
		err = c.fillLinksPage(&page, "")
	}
	if err != nil {
		return err
	}
	return c.reject(refused, "tag", page)
}

func (c *request) deleteTag() error {
	result, err := c.Links.DeleteTag(c.ctx, c.user.Actor, c.formTag())
	if err != nil {
		return err
	}
	return c.doneInBulk("/tags", c.n("tag.deleted", result.Changed), result)
}
