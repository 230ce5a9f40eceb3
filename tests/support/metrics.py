from prometheus_client.parser import text_string_to_metric_families


def parse_metrics(response):
    """Return each sample's value, keyed by its name and then its label values by label name."""
    assert response.status_code == 200, response.content
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(response.content.decode())
        for sample in family.samples
    }
