package source

import "testing"

func TestAPictureOrAPDFIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	for media, file := range map[string]string{"image/png": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "application/pdf": "%PDF-1.7\n%\xe2\xe3\n"} {
		for _, encoding := range []string{"", "windows-1252"} {
			_ = expectFault(t, file, Options{Encoding: encoding}, media, "not a list of links")
		}
	}
	expect(t, "text that starts like a bitmap", "BMW model,key,url\n,a,e.com\n", Options{}, "/a e.com")
}
