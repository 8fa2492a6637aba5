"""The one engine that runs, journals and stores trials. It knows no track."""
