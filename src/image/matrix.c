/* Products and inverses of 3x3 matrices. */
#include "image/matrix.h"

dr_matrix dr_matrix_then(dr_matrix first, dr_matrix second) {
    dr_matrix product = {{{0}}};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int k = 0; k < 3; k++) product.rows[row][column] += second.rows[row][k] * first.rows[k][column];
    return product;
}

static double cofactor(const dr_matrix *m, int row, int column) {
    const double *upper = m->rows[(row + 1) % 3], *lower = m->rows[(row + 2) % 3];
    return upper[(column + 1) % 3] * lower[(column + 2) % 3] - upper[(column + 2) % 3] * lower[(column + 1) % 3];
}

static double determinant_of(const dr_matrix *m) {
    double determinant = 0;
    for (int column = 0; column < 3; column++) determinant += m->rows[0][column] * cofactor(m, 0, column);
    return determinant;
}

dr_matrix dr_matrix_inverse(dr_matrix matrix) {
    dr_matrix inverse;
    double determinant = determinant_of(&matrix);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            inverse.rows[column][row] = cofactor(&matrix, row, column) / determinant;
    return inverse;
}

bool dr_matrix_move_area(const dr_matrix *matrix, dr_area area, dr_area *out) {
    bool has_place = true;
    *out = DR_NOWHERE;
    for (size_t corner = 0; corner < 4; corner++) {
        dr_point moved = dr_matrix_move(matrix, dr_area_corner(area, corner));
        has_place &= !isnan(moved.x + moved.y);
        dr_area_widen(out, moved);
    }
    return has_place;
}

bool dr_matrix_keeps_axes(const dr_matrix *matrix) {
    return matrix->rows[0][1] == 0 && matrix->rows[1][0] == 0 && matrix->rows[2][0] == 0 && matrix->rows[2][1] == 0;
}

bool dr_matrix_mirrors(const dr_matrix *matrix) { return determinant_of(matrix) < 0; }

bool dr_matrix_is_identity(const dr_matrix *matrix) {
    for (int i = 0; i < 9; i++)
        if (matrix->rows[i / 3][i % 3] != (i / 3 == i % 3)) return false;
    return true;
}
