package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
)

func TestADestinationIsSetFieldByField(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, service *testkit.Receiver) {
		s.Workspace("acme", "")
		service.ActAsBucket()
		file := filepath.Join(t.TempDir(), "secret")
		testkit.Check(t, os.WriteFile(file, []byte("the-secret-key\n"), 0o600))
		savedByWindows := testkit.WriteFile(t, "prefix", "\xff\xfen\x00e\x00w\x00/\x00\r\x00\n\x00")
		s.run("endpoints", "kinds", "acme").wants(0, "sqs", "rabbitmq")
		s.Restart(testkit.Flags("--aws-access-key-id=KEY", "--aws-secret-access-key=secret", "--aws-principal=arn:aws:iam::123456789012:root"))
		s.run("endpoints", "kinds", "acme", "s3").wants(0, "bucket (required)", "external_id", "s3:PutObject")
		s.run("endpoints", "create", "acme").wants(2, "either a URL or --destination")
		s.run("endpoints", "create", "acme", "--destination=s3", "--set=buckit=orders").wants(2, "FIELD=VALUE")
		s.run("endpoints", "create", "acme", "--destination=s3", "--set=bucket=orders", "--set=region=us-east-1",
			"--set=endpoint="+service.URL, "--set=access_key_id=key", "--set=secret_access_key=@"+file).wants(0, "orders", "****")

		id := testkit.All(t, s.Client.Endpoints(t.Context(), "acme"))[0].ID
		s.run("endpoints", "update", "acme", id, "--set=prefix=@"+savedByWindows).wants(0, "orders", "new/")
		s.run("endpoints", "update", "acme", id, "--set=prefix=@"+testkit.WriteFile(t, "empty", "\n")).wants(2, "the file is empty")
		s.run("endpoints", "test", "acme", id).wants(0)
		s.run("endpoints", "update", "acme", id, "--set=region=eu-west-1").wants(3, "secret_access_key: give its value")
	})
}
