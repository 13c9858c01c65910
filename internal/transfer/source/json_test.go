package source

import "testing"

func TestJSONEndsAtTheFenceOfACodeBlock(t *testing.T) {
	t.Parallel()
	expect(t, "fenced", "```json\n[{\"url\": \"https://e.com/a\", \"key\": \"a\"}]\n```\nCopied from a page.\n", Options{}, "/a https://e.com/a")
}
