"""Screening of many variables: false discovery rate tests and tree importance."""
