"""All that is known of earlier formats. It is imported only for a study that an earlier release began."""
